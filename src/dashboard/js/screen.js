// The live view.

/** @import { Frame } from './types.d.ts' */
import { draw, find, setText } from './dom.js';

export const canvas = find('#screen', document, HTMLCanvasElement);
const curtain = find('#curtain');

/** The size of what is shown, in the page's CSS pixels; null until a frame has come.
 * @type {{width: number, height: number} | null} */
let viewport = null;
let sessionNote = '';
let streamNote = '';

/** Covers the picture with the reason why it is not live; `''` for none. @param {string} text */
export function setCurtain(text) {
  sessionNote = text;
  setText(curtain, sessionNote || streamNote);
}

/** @param {string} text */
export function setStreamNote(text) {
  streamNote = text;
  setCurtain(sessionNote);
}

export function clearScreen() {
  viewport = null;
  canvas.parentElement?.style.removeProperty('--ratio');
  canvas.getContext('2d')?.clearRect(0, 0, canvas.width, canvas.height);
  setStreamNote('Connecting…');
}

/** @param {Frame} frame @param {AbortSignal} signal */
export async function showFrame({ image, viewport_width: width, viewport_height: height }, signal) {
  const text = atob(image);
  const bytes = new Uint8Array(text.length);
  for (let index = 0; index < text.length; index += 1) bytes[index] = text.charCodeAt(index);
  await draw(canvas, new Blob([bytes]), signal);
  signal.throwIfAborted();
  viewport = { width, height };
  canvas.parentElement?.style.setProperty('--ratio', String(width / height));
  setStreamNote('');
}

/** Where on the page a place on our own screen is, kept within the viewport.
 * @param {{clientX: number, clientY: number}} place */
export function pointAt({ clientX, clientY }) {
  if (!viewport) return null;
  const box = canvas.getBoundingClientRect();
  // The picture is centred in the canvas's box, as large as fits.
  const scale = Math.min(box.width / viewport.width, box.height / viewport.height);
  /** @param {number} fromCentre @param {number} size */
  const along = (fromCentre, size) => Math.min(Math.max(fromCentre / scale + size / 2, 0), size - 1);
  return {
    x: along(clientX - box.left - box.width / 2, viewport.width),
    y: along(clientY - box.top - box.height / 2, viewport.height),
  };
}
