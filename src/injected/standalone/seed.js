/**
 * Fills an origin's sessionStorage before its page's first script, and so must not await anything.
 * @param {string} json
 */
export function seed(json) {
  const request = JSON.parse(json);
  // The daemon withdraws this script at the first such page, but a quick redirect may come sooner.
  if (origin !== request.origin || (sessionStorage.length > 0 && !request.overOthers)) return;
  sessionStorage.clear();
  for (const [key, value] of Object.entries(request.items)) {
    const units = () => new Uint16Array(Uint8Array.from(atob(value.value), letter => letter.charCodeAt(0)).buffer);
    sessionStorage.setItem(
      key,
      typeof value === 'string' ? value : Array.from(units(), unit => String.fromCharCode(unit)).join(''),
    );
  }
}
