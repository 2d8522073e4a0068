// Runs before the page's scripts in every frame, so that these listeners come before the page's.
import { installClipboard, interceptClipboard } from './clipboard.js';

globalThis.browserdInput ??= (() => {
  const presses = [
    'pointerdown',
    'mousedown',
    'pointerup',
    'mouseup',
    'touchstart',
    'touchend',
    'click',
    'auxclick',
    'dblclick',
    'contextmenu',
    'keydown',
    'beforeinput',
  ];
  const probe = 'browserd-filter';
  let first = true;
  let heard = false;

  /** @param {Event} event */
  function listener(event) {
    if (event.type === probe) heard = true;
    if (!event.isTrusted) return;
    interceptClipboard(event);
    if (presses.includes(event.type)) filter.inspect?.(event);
  }

  /** @param {Event} event */
  function swallow(event) {
    event.stopImmediatePropagation();
    // Cancelling pointerdown would hide the mousedown, whose default moves the focus.
    // A touch cannot be cancelled from here, and the mouse events that follow it are.
    if (event.type !== 'pointerdown' && !event.type.startsWith('touch')) event.preventDefault();
  }

  function listen() {
    for (const type of [probe, 'copy', 'cut', 'paste', ...presses]) addEventListener(type, listener, true);
  }

  /** `document.open()` drops all listeners, and a sandbox without scripts runs none. */
  function isListening() {
    heard = false;
    dispatchEvent(new Event(probe));
    return heard;
  }

  /** @type {InputFilter} */
  const filter = {
    inspect: null,
    swallow,
    isFirst() {
      if (!isListening()) {
        first = false;
        listen();
      }
      return first;
    },
    block(blocked) {
      filter.inspect = blocked ? swallow : null;
    },
  };
  listen();
  installClipboard(() => filter.isFirst() || isListening());
  return filter;
})();
