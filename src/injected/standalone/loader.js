/**
 * Defines the way into the library, and runs none of it until the first call.
 * @param {() => Library} load
 */
export function install(load) {
  // Not a test for a value: an element with that id would be one.
  if (Object.hasOwn(globalThis, 'browserd')) return;
  globalThis.browserd = null;
  // Chrome carries one string much faster than the objects in it.
  globalThis.browserdCall = (name, json, self) => {
    const argument = JSON.parse(json);
    const answer = (globalThis.browserd ??= load())(name, self ? { ...argument, self } : argument);
    return answer instanceof Promise ? answer.then(value => JSON.stringify(value)) : JSON.stringify(answer);
  };
}
