// Runs before the page's scripts in every frame, so that these listeners come before the page's.
globalThis.browserdInput ??= (() => {
  const presses = [
    'pointerdown',
    'mousedown',
    'pointerup',
    'mouseup',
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
    else if (event.isTrusted) filter.inspect?.(event);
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

  /** @type {InputFilter} */
  const filter = {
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
    block(blocked) {
      filter.inspect = blocked ? swallow : null;
    },
  };
  listen();
  return filter;
})();
