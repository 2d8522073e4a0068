/**
 * Whether this document has the storage of that site's pages, or with null its origin's own.
 * @param {string | null} site
 */
function isInPartition(site) {
  /** @param {string} origin */
  const nameOf = origin => origin.replace(/:\d+$/, '').replace('//', '//.');
  /** @type {(origin: string, site: string) => boolean} */
  const isIn = (origin, site) =>
    origin.split(':')[0] === site.split(':')[0] && nameOf(origin).endsWith(nameOf(site).split('//')[1]);
  // No script is told of its site, so the last two labels of its host stand for that.
  const ownSite = /\.\d+$/.test(location.hostname)
    ? origin
    : `${location.protocol}//${location.hostname.split('.').slice(-2).join('.')}`;
  const around = [...location.ancestorOrigins];
  const isFirstParty = around.every(outer => isIn(outer, ownSite));
  if (site === null) return isFirstParty;
  if (site === origin) return !isFirstParty && isIn(around.at(-1) ?? '', ownSite);
  return isIn(around.at(-1) ?? '', site);
}

/**
 * Fills an origin's sessionStorage before its page's first script, and so must not await anything.
 * @param {string} json
 */
export function seed(json) {
  const request = JSON.parse(json);
  if (origin !== request.origin || !(request.inAnyFrame || isInPartition(request.site))) return;
  // The daemon withdraws this script at the first such page, but a quick redirect may come sooner.
  if (sessionStorage.length > 0 && !request.overOthers) return;
  sessionStorage.clear();
  for (const [key, value] of Object.entries(request.items)) {
    const units = () => new Uint16Array(Uint8Array.from(atob(value.value), letter => letter.charCodeAt(0)).buffer);
    sessionStorage.setItem(
      key,
      typeof value === 'string' ? value : Array.from(units(), unit => String.fromCharCode(unit)).join(''),
    );
  }
}
