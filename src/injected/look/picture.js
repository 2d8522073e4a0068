// What a screenshot or a PDF needs of a document: its fonts and images loaded, and the places of what is to be masked.
import { allElements } from '../dom/structure.js';
import { descendantsOf } from '../dom/tree.js';
import { Searched } from '../select/engines.js';
import { runQuery } from '../select/query.js';
import { boxesOf, isLaidOut, isVisible } from '../visible/visibility.js';

/** @type {Calls['cornersOfAll']} */
export function cornersOfAll({ query }) {
  const viewport = { x: innerWidth, y: innerHeight };
  return runQuery(query, new Searched(document)).matches.flatMap(({ element }) => {
    const own = element.getBoundingClientRect();
    /** @param {DOMRect} box */
    const sticksOut = box =>
      box.left < own.left || box.top < own.top || box.right > own.right || box.bottom > own.bottom;
    const clips = getComputedStyle(element).overflow !== 'visible';
    const inner = clips ? [] : descendantsOf(element).elements.filter(isVisible);
    const text = new Range();
    text.selectNodeContents(element);
    const content = [...inner.flatMap(boxesOf), ...(clips || !isVisible(element) ? [] : text.getClientRects())];
    return [...(isVisible(element) ? boxesOf(element) : []), ...content.filter(sticksOut)].flatMap(box => [
      { x: box.left, y: box.top, viewport },
      { x: box.right, y: box.bottom, viewport },
    ]);
  });
}

/** @type {Calls['readyToDraw']} */
export async function readyToDraw({ within, loadingImages, timeMs }) {
  const [left, top, right, bottom] = within ?? [scrollX, scrollY, scrollX + innerWidth, scrollY + innerHeight];
  /** @param {Element} element */
  const isInPicture = element => {
    const box = element.getBoundingClientRect();
    const [x, y] = [box.left + scrollX, box.top + scrollY];
    return x <= right && x + box.width >= left && y <= bottom && y + box.height >= top && isLaidOut(element);
  };
  // A font is asked for only when a layout needs it.
  document.documentElement?.getBoundingClientRect();
  const elements = loadingImages.length || within ? allElements() : [...document.images];
  const images = elements.filter(
    element => element instanceof HTMLImageElement && !element.complete && isInPicture(element),
  );
  const backgrounds = loadingImages.length ? backgroundsOf(elements, loadingImages, isInPicture) : [];

  /** @type {Map<Promise<unknown>, string>} */
  const awaited = new Map();
  if (document.fonts.status === 'loading') awaited.set(fontsLoaded(), 'a font');
  for (const image of /** @type {HTMLImageElement[]} */ ([...images, ...backgrounds]))
    awaited.set(imageLoaded(image), 'an image');
  if (!awaited.size) return null;
  const all = Promise.all([...awaited.keys()].map(loading => loading.then(() => awaited.delete(loading))));
  await Promise.race([all, scheduler.postTask(() => {}, { delay: timeMs })]);
  return [...new Set(awaited.values())].join(' and ') || null;
}

/** `document.fonts.ready` would also wait for the whole document to load. */
function fontsLoaded() {
  /** @type {Promise<unknown>[]} */
  const faces = [];
  document.fonts.forEach(face => face.status === 'loading' && faces.push(face.loaded));
  return Promise.allSettled(faces);
}

/** @param {HTMLImageElement} image */
function imageLoaded(image) {
  // A lazy image out of view would never load. It goes on once it has begun.
  const laziness = image.loading === 'lazy' ? image.getAttribute('loading') : null;
  if (laziness) {
    image.loading = 'eager';
    image.setAttribute('loading', laziness);
  }
  return image.decode().catch(() => {});
}

/**
 * A background tells nothing of its loading, but an image of the same URL shares its request.
 * @param {Element[]} elements
 * @param {string[]} loading URLs, of which a long one ends in an ellipsis.
 * @param {(element: Element) => boolean} isInPicture
 */
function backgroundsOf(elements, loading, isInPicture) {
  const styles = elements
    .filter(isInPicture)
    .flatMap(element => [null, '::before', '::after'].map(pseudo => getComputedStyle(element, pseudo).backgroundImage));
  const urls = new Set(styles.flatMap(style => [...style.matchAll(/url\("(.*?)"\)/g)].map(([, url]) => url)));
  return [...urls]
    .filter(url => loading.some(start => url.startsWith(start.replace(/…$/, ''))))
    .map(url => Object.assign(new Image(), { src: url }));
}

/** @type {CSSStyleSheet | undefined} */
let pageSheet;

/** @type {Calls['overridePage']} */
export function overridePage({ declarations }) {
  const others = document.adoptedStyleSheets.filter(sheet => sheet !== pageSheet);
  pageSheet ??= new CSSStyleSheet();
  pageSheet.replaceSync(`@page { ${declarations} }`);
  document.adoptedStyleSheets = declarations ? [...others, pageSheet] : others;
  return true;
}
