// Runs before the page's scripts in every frame, so that these listeners come before the page's.
globalThis.browserdGate ??= (() => {
  const presses = ['pointerdown', 'mousedown', 'pointerup', 'mouseup', 'click', 'auxclick', 'dblclick', 'contextmenu',
    'keydown', 'beforeinput'];
  const probe = 'browserd-gate';
  let first = true;
  let heard = false;

  /** @param {Event} event */
  function listener(event) {
    if (event.type === probe) heard = true;
    else if (event.isTrusted) gate.inspect?.(event);
  }

  /** @param {Event} event */
  function swallow(event) {
    event.stopImmediatePropagation();
    // Cancelling pointerdown would hide the mousedown, whose default moves the focus.
    if (event.type !== 'pointerdown') event.preventDefault();
  }

  function listen() {
    for (const type of [probe, ...presses]) addEventListener(type, listener, true);
  }

  /** @type {Gate} */
  const gate = {
    inspect: null,
    swallow,
    isFirst() {
      // document.open() drops all listeners, and a sandbox without scripts runs none.
      heard = false;
      dispatchEvent(new Event(probe));
      if (!heard) {
        first = false;
        listen();
      }
      return first;
    },
    shut(shut) {
      gate.inspect = shut ? swallow : null;
    },
  };
  listen();
  return gate;
})();
