// Runs in the page's own world. DevTools can answer a file input but not these pickers, so they go through an input
// and a download.

/**
 * @param {Blob} blob
 * @param {string} name
 */
function download(blob, name) {
  const link = Object.assign(document.createElement('a'), { href: URL.createObjectURL(blob), download: name });
  link.click();
  setTimeout(() => URL.revokeObjectURL(link.href), 60_000);
}

/**
 * @param {Blob} content What the file holds at first.
 * @param {(content: Blob) => void} save
 */
function writableOf(content, save) {
  let position = 0;
  /** @param {number} size */
  const resized = size => new Blob([content.slice(0, size), new Uint8Array(Math.max(size - content.size, 0))]);
  /** @param {any} chunk */
  function write(chunk) {
    const isCommand = /^(write|seek|truncate)$/.test(chunk?.type) && !(chunk instanceof Blob);
    const command = isCommand ? chunk : { type: 'write', data: chunk };
    position = command.position ?? position;
    if (command.type === 'truncate') [content, position] = [resized(command.size), Math.min(position, command.size)];
    if (command.type !== 'write') return;
    const data = new Blob([command.data]);
    content = new Blob([resized(position), data, content.slice((position += data.size))]);
  }
  const stream = new WritableStream({ write, close: () => save(content) });
  /** @param {unknown} chunk */
  async function send(chunk) {
    const writer = stream.getWriter();
    const written = writer.write(chunk);
    writer.releaseLock();
    await written;
  }
  return Object.assign(stream, {
    write: send,
    seek: (/** @type {number} */ position) => send({ type: 'seek', position }),
    truncate: (/** @type {number} */ size) => send({ type: 'truncate', size }),
  });
}

/** @param {File} file */
function handleOf(file) {
  const handle = Object.create(FileSystemFileHandle.prototype);
  const members = {
    kind: 'file',
    name: file.name,
    getFile: async () => file,
    isSameEntry: async (/** @type {unknown} */ other) => other === handle,
    queryPermission: async () => 'granted',
    requestPermission: async () => 'granted',
    createWritable: async ({ keepExistingData = false } = {}) =>
      writableOf(keepExistingData ? file : new Blob(), content => {
        file = new File([content], file.name, { type: file.type });
        download(file, file.name);
      }),
  };
  // They are not enumerable, so that a page can still put the handle into IndexedDB.
  for (const [name, value] of Object.entries(members)) Object.defineProperty(handle, name, { value });
  return handle;
}

function requireGesture() {
  if (!navigator.userActivation.isActive)
    throw new DOMException('Must be handling a user gesture to show a file picker.', 'SecurityError');
}

// Only a secure page has them.
if ('showOpenFilePicker' in window) {
  Object.assign(window, {
    async showOpenFilePicker({ multiple = false } = {}) {
      requireGesture();
      const input = Object.assign(document.createElement('input'), { type: 'file', multiple });
      await new Promise(chosen => {
        input.onchange = input.oncancel = chosen;
        input.click();
      });
      if (!input.files?.length) throw new DOMException('The user aborted a request.', 'AbortError');
      return [...input.files].map(handleOf);
    },
    async showSaveFilePicker({ suggestedName = '' } = {}) {
      requireGesture();
      return handleOf(new File([], suggestedName || 'download'));
    },
  });
}

export {};
