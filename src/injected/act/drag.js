// Notices whether the pointer has begun a drag of the browser's own kind.

/** @type {Event | null} */
let dragStart = null;

/** @param {Event} event */
function noteDragStart(event) {
  dragStart = event;
}

export function watchForDrag() {
  dragStart = null;
  addEventListener('dragstart', noteDragStart, { capture: true, once: true });
}

export function dragStarted() {
  return dragStart !== null && !dragStart.defaultPrevented;
}
