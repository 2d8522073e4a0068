// Small helpers for the document. Nothing here or elsewhere parses HTML: the CSP forbids it.

/** @template {Element} [T=HTMLElement]
 * @param {string} selector @param {ParentNode} [root] @param {new () => T} [kind] @returns {T} */
export function find(selector, root = document, kind) {
  const element = root.querySelector(selector);
  if (!(element instanceof (kind ?? HTMLElement))) throw new Error(`the page lacks ${selector}`);
  return /** @type {T} */ (element);
}

/** @param {string} id */
export function fromTemplate(id) {
  const { content } = find(`#${id}`, document, HTMLTemplateElement);
  return document.importNode(find('*', content), true);
}

/** Leaves equal text alone, so that a selection in it survives and a screen reader does not repeat it.
 * @param {Element} element @param {string | number} text */
export function setText(element, text) {
  if (element.textContent !== String(text)) element.textContent = String(text);
}

/** Keeps a container's children in step with a list. An item keeps its element, and so the focus.
 * @template T
 * @param {HTMLElement} container
 * @param {{key: (item: T) => string, create: (item: T) => HTMLElement,
 *   update: (element: HTMLElement, item: T) => void, refuge: HTMLElement}} how
 *   `refuge` takes the focus from an item that leaves.
 * @returns {(items: T[]) => void} */
export function keyedList(container, { key, create, update, refuge }) {
  /** @type {Map<string, HTMLElement>} */
  const elements = new Map();
  return items => {
    const wanted = new Set(items.map(key));
    for (const [name, element] of elements) {
      if (wanted.has(name)) continue;
      if (element.contains(document.activeElement)) refuge.focus({ preventScroll: true });
      element.remove();
      elements.delete(name);
    }
    let next = container.firstElementChild;
    for (const item of items) {
      const element = elements.get(key(item)) ?? create(item);
      elements.set(key(item), element);
      update(element, item);
      if (element === next) next = element.nextElementSibling;
      else container.insertBefore(element, next);
    }
  };
}

/** @param {HTMLCanvasElement} canvas @param {Blob} picture @param {AbortSignal} signal */
export async function draw(canvas, picture, signal) {
  const bitmap = await createImageBitmap(picture);
  if (!signal.aborted) {
    const { width, height } = bitmap;
    if (canvas.width !== width || canvas.height !== height) Object.assign(canvas, { width, height });
    canvas.getContext('2d')?.drawImage(bitmap, 0, 0);
  }
  bitmap.close();
}
