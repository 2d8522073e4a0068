// Lets a script in the page's own world see the calls of a built-in function.

// The page may replace it later.
const { apply } = Reflect;

/**
 * @param {any} holder
 * @param {string} name
 * @param {(result: unknown, given: any[], self: any) => void} after
 */
export function follow(holder, name, after) {
  if (!holder?.[name]) return;
  holder[name] = new Proxy(holder[name], {
    apply(native, self, given) {
      const result = apply(native, self, given);
      try {
        after(result, given, self);
      } catch {
        // A page may have broken what the notes are kept with.
      }
      return result;
    },
  });
}
