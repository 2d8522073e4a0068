// Runs in the page's own world, and notes who listens for a field's value. Asking DevTools would slow every fill.

const NOTED = new Set(['change', 'input', 'beforeinput', 'keyup', 'keypress']);
// The page may replace this later.
const { apply } = Reflect;
/** @type {WeakMap<EventTarget, Set<string>>} */
const heardBy = new WeakMap();

EventTarget.prototype.addEventListener = new Proxy(EventTarget.prototype.addEventListener, {
  apply(add, target, given) {
    const result = apply(add, target, given);
    try {
      if (NOTED.has(given[0]))
        heardBy.set(target ?? window, (heardBy.get(target ?? window) ?? new Set()).add(given[0]));
    } catch {
      // A page may have broken what the notes are kept with.
    }
    return result;
  },
});

/**
 * The events by which the page may hear of a field's value. A listener for `change` on the field itself says more than
 * those further out, which serve all fields.
 * @param {EventTarget[]} path From the field outwards.
 */
export function eventsHeard(path) {
  const heard = path.map(target =>
    [...NOTED].filter(type => heardBy.get(target)?.has(type) || Reflect.get(target, `on${type}`)),
  );
  return heard[0].includes('change') ? heard[0] : heard.flat();
}
