// Passes a person's mouse and keyboard to the page, in order.

/** @import { PersonInput } from './types.d.ts' */
import { reasonOf, send, sessionPath } from './api.js';
import { find } from './dom.js';
import { complain, notify } from './prompts.js';
import { canvas, pointAt } from './screen.js';

const MOST_WAITING = 1000;
const BUTTONS = ['left', 'middle', 'right'];
const LINE_PIXELS = 32;
const IS_APPLE = /Mac|iPhone|iPad/.test(navigator.userAgent);

/** A real text field, because only one gets pastes, dead keys, input methods and a phone's keyboard. */
const keyboard = find('#keyboard', document, HTMLTextAreaElement);
const control = find('#control');

/** The session being driven. @type {string | null} */
let target = null;
/** @type {{id: string, events: PersonInput[]}[]} */
const waiting = [];
/** @type {Promise<void> | null} */
let sending = null;
/** The release that each held key or button is owed. @type {Map<string, PersonInput>} */
const held = new Map();

/** Starts driving a session, or with null stops. @param {string | null} id */
export function drive(id) {
  if (id === target) return;
  releaseAll();
  target = id;
  // On the switch, the person's next space would take control again.
  if (!id && document.activeElement === keyboard) find('#session-name').focus();
  keyboard.hidden = !id;
}

export const focusPage = () => keyboard.focus({ preventScroll: true });

/** Ends when the daemon has all input so far. */
export const inputSent = async () => sending;

/** @param {PersonInput} event */
function enqueue(event) {
  if (!target) return;
  if (waiting.at(-1)?.id !== target) waiting.push({ id: target, events: [] });
  const { events } = waiting[waiting.length - 1];
  const last = events.at(-1);
  if (last?.type === event.type && ['mouse_move', 'wheel'].includes(event.type)) {
    events.pop();
    if (event.type === 'wheel') {
      event.delta_x = (event.delta_x ?? 0) + (last.delta_x ?? 0);
      event.delta_y = (event.delta_y ?? 0) + (last.delta_y ?? 0);
    }
  }
  if (events.length < MOST_WAITING) events.push(event);
  else notify('The page does not keep up, so some of your input was dropped.', 'failed');
  sending ??= sendWaiting();
}

async function sendWaiting() {
  for (let batch; (batch = waiting.shift());) {
    const { id, events } = batch;
    await send('POST', sessionPath(id, 'input'), { events }).catch(error => {
      // What was under way when control went back is no news.
      if (id === target && reasonOf(error) !== 'CONTROL_PAUSED') complain(error);
    });
  }
  sending = null;
}

/** @param {string} name @param {PersonInput} [now] What has changed since the press. */
function release(name, now) {
  const owed = held.get(name);
  if (owed) enqueue({ ...owed, ...now });
  held.delete(name);
}

function releaseAll() {
  for (const name of [...held.keys()].reverse()) release(name);
}

/** @param {MouseEvent | KeyboardEvent} event */
function modifiersOf(event) {
  // AltGr and a Mac's Option choose a character, which the page would take for a shortcut.
  const typesCharacter = event instanceof KeyboardEvent && [...event.key].length === 1;
  const choosesCharacter =
    typesCharacter && (event.getModifierState('AltGraph') || (IS_APPLE && event.altKey && !event.ctrlKey));
  // A Mac's Command+A must also select all in a Chrome on Linux. With Control it does on both.
  const isShortcut = typesCharacter && IS_APPLE && event.metaKey;
  const states = {
    alt: event.altKey && !choosesCharacter,
    control: (event.ctrlKey && !choosesCharacter) || isShortcut,
    meta: event.metaKey && !isShortcut,
    shift: event.shiftKey,
  };
  return Object.entries(states).flatMap(([name, isHeld]) => (isHeld ? [name] : []));
}

/** @param {string} type @param {MouseEvent} event @returns {PersonInput | null} */
function mouseInput(type, event) {
  const point = target && pointAt(event);
  return point ? { type, ...point, modifiers: modifiersOf(event) } : null;
}

canvas.addEventListener('mousedown', event => {
  const input = mouseInput('mouse_down', event);
  const button = BUTTONS[event.button];
  if (!input || !button) return;
  event.preventDefault();
  focusPage();
  const press = { ...input, button, click_count: Math.min(Math.max(event.detail, 1), 3) };
  held.set(button, { ...press, type: 'mouse_up' });
  enqueue(press);
});

// These two are on the window, because a drag may leave the picture.
addEventListener('mousemove', event => {
  const input = (event.target === canvas || BUTTONS.some(name => held.has(name))) && mouseInput('mouse_move', event);
  if (input) enqueue(input);
});
addEventListener('mouseup', event => release(BUTTONS[event.button], mouseInput('mouse_up', event) ?? undefined));

canvas.addEventListener('contextmenu', event => target && event.preventDefault());

canvas.addEventListener(
  'wheel',
  event => {
    const input = mouseInput('wheel', event);
    if (!input) return;
    event.preventDefault();
    const unit = [1, LINE_PIXELS, canvas.clientHeight][event.deltaMode];
    enqueue({ ...input, delta_x: event.deltaX * unit, delta_y: event.deltaY * unit });
  },
  { passive: false },
);

// A tap arrives as a click by itself. A finger that moves scrolls.
canvas.addEventListener('pointermove', event => {
  const input = event.pointerType === 'touch' && mouseInput('wheel', event);
  const before = pointAt({ clientX: event.clientX - event.movementX, clientY: event.clientY - event.movementY });
  if (input && before) enqueue({ ...input, delta_x: before.x - (input.x ?? 0), delta_y: before.y - (input.y ?? 0) });
});

keyboard.addEventListener('keydown', event => {
  const { key, code } = event;
  if (key === 'Escape' && event.shiftKey) {
    event.preventDefault();
    return control.focus();
  }
  const modifiers = modifiersOf(event);
  // Where the layout has no Latin letters, shortcuts go by the key's place.
  const isV = key.toLowerCase() === 'v' || (code === 'KeyV' && !/^[ -~]$/.test(key));
  const pastes =
    (isV && (IS_APPLE ? event.metaKey : modifiers.includes('control'))) || (key === 'Insert' && event.shiftKey);
  // All of these end as text in our own field.
  if (pastes || event.isComposing || event.keyCode === 229 || ['Dead', 'Process', 'Unidentified', ''].includes(key))
    return;
  event.preventDefault();
  held.set(`key ${code || key}`, { type: 'key_up', key, code });
  enqueue({ type: 'key_down', key, code, modifiers });
});

keyboard.addEventListener('keyup', event => {
  release(`key ${event.code || event.key}`, { type: 'key_up', modifiers: modifiersOf(event) });
  // A Mac reports no release of a key that was pressed with Command.
  if (event.key === 'Meta') releaseAll();
});

function sendText() {
  if (keyboard.value) enqueue({ type: 'text', text: keyboard.value });
  keyboard.value = '';
}

keyboard.addEventListener('input', event => (event instanceof InputEvent && event.isComposing) || sendText());
keyboard.addEventListener('compositionend', sendText);
keyboard.addEventListener('blur', releaseAll);
