// Runs in the page's own world, and leads `navigator.clipboard` to clipboard.js in ours.

/** @param {Clipboard} clipboard */
function redirect(clipboard) {
  // The page may replace these later.
  const { parse, stringify } = JSON;
  const { addEventListener, dispatchEvent } = EventTarget.prototype;
  const [Request, Refusal] = [CustomEvent, DOMException];
  /** @type {Map<number, (parts: ClipboardPart[] | null) => void>} */
  const waiting = new Map();
  let lastId = 0;

  /** @param {string} type */
  const isImage = type => /^image\/(?!svg)/.test(type);

  /**
   * @param {ClipboardPart[]} [parts] What to write. Without them it reads.
   * @returns {Promise<ClipboardPart[]>}
   */
  const ask = parts =>
    new Promise((done, fail) => {
      const id = ++lastId;
      waiting.set(id, answer => {
        if (answer) done(answer);
        else fail(new Refusal(`${parts ? 'Write' : 'Read'} permission denied.`, 'NotAllowedError'));
      });
      dispatchEvent.call(clipboard, new Request('browserd-request', { detail: stringify({ id, parts }) }));
    });

  /**
   * @param {string} type
   * @param {Blob} blob
   */
  async function encode(type, blob) {
    if (!isImage(type)) return { type, data: await blob.text() };
    const bytes = new Uint8Array(await blob.arrayBuffer());
    return { type, data: btoa(Array.from(bytes, byte => String.fromCharCode(byte)).join('')) };
  }

  /** @param {ClipboardPart} part */
  const decode = ({ type, data }) =>
    new Blob([isImage(type) ? Uint8Array.from(atob(data), letter => letter.charCodeAt(0)) : data], { type });

  addEventListener.call(clipboard, 'browserd-answer', event => {
    const { id, parts } = parse(/** @type {CustomEvent<string>} */ (event).detail);
    waiting.get(id)?.(parts);
    waiting.delete(id);
  });
  Object.assign(Clipboard.prototype, {
    /** @param {string} text */
    async writeText(text) {
      await ask([{ type: 'text/plain', data: `${text}` }]);
    },
    async readText() {
      return (await ask()).find(part => part.type === 'text/plain')?.data ?? '';
    },
    /** @param {ClipboardItems} items */
    async write([item]) {
      if (item) await ask(await Promise.all(item.types.map(async type => encode(type, await item.getType(type)))));
    },
    async read() {
      const parts = (await ask()).filter(part => ClipboardItem.supports(part.type));
      return parts.length ? [new ClipboardItem(Object.fromEntries(parts.map(part => [part.type, decode(part)])))] : [];
    },
  });
}

// Only a secure page has one.
if (navigator.clipboard) redirect(navigator.clipboard);

export {};
