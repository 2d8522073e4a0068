// Runs in the page's own world, and answers dom/page_world.js in ours.
import './due_timers.js';
import './clipboard_api.js';
import './file_pickers.js';
import { announceClickable, eventsHeard } from './listeners.js';
import { setResting } from './resting.js';
import { mayHaveMadeClosedRoots } from './shadow_roots.js';
import { describeTimers, markAction } from './timers.js';

const Answer = CustomEvent;

/**
 * @param {EventTarget} element
 * @param {unknown} detail
 */
const tell = (element, detail) => element.dispatchEvent(new Answer('browserd-told', { detail }));

// Only the element's own class gets these, and with them its role and its states.
HTMLElement.prototype.attachInternals = new Proxy(HTMLElement.prototype.attachInternals, {
  apply(attach, element) {
    const internals = attach.call(element);
    element.addEventListener('browserd-internals', () => {
      /** @type {Record<string, string>} */
      const attributes = {};
      for (const name in internals) {
        const value = /^(role|aria)/.test(name) && Reflect.get(internals, name);
        if (typeof value === 'string') attributes[name.replace('aria', 'aria-').toLowerCase()] = value;
      }
      tell(element, attributes);
    });
    return internals;
  },
});

// A code editor draws only some lines, and keeps its document in an object that hangs on one of its elements.
addEventListener(
  'browserd-document',
  event => {
    const root = /** @type {any} */ (event.composedPath()[0]);
    const content = root.querySelector('.cm-content');
    const editor =
      root.CodeMirror ??
      root.env?.editor ??
      Reflect.get(globalThis, 'monaco')
        ?.editor?.getEditors?.()
        .find((/** @type {any} */ editor) => editor.getDomNode() === root);
    tell(root, editor?.getValue?.() ?? (content?.cmTile ?? content?.cmView)?.view?.state.doc.toString());
  },
  true,
);

addEventListener('browserd-action', () => markAction(true), true);
addEventListener('browserd-rest', () => markAction(false), true);
addEventListener('browserd-idle', () => setResting(true), true);
addEventListener('browserd-awake', () => setResting(false), true);
addEventListener('browserd-timers', () => tell(document, describeTimers()), true);
addEventListener('browserd-listeners', event => tell(event.composedPath()[0], eventsHeard(event.composedPath())), true);

// In a document that had content before this script ran, the notes are incomplete.
if (!document.querySelector('script, body > *')) {
  addEventListener('browserd-closed-roots', () => tell(document, mayHaveMadeClosedRoots()), true);
  addEventListener(
    'browserd-clickable',
    () => {
      announceClickable();
      tell(document, true);
    },
    true,
  );
}
