/**
 * Defines the way into the library, and runs none of it until the first call.
 * @param {() => Library} load
 */
export function install(load) {
  // A test for a value would not do, because an element with that id is one.
  if (Object.hasOwn(globalThis, 'browserd')) return;
  globalThis.browserd = null;
  // Chrome carries one string much faster than the objects in it.
  globalThis.browserdCall = (name, json, target) => {
    const answer = (globalThis.browserd ??= load())(name, JSON.parse(json), target);
    return answer instanceof Promise ? answer.then(value => JSON.stringify(value)) : JSON.stringify(answer);
  };
}
