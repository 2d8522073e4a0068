import { signal } from '../dom/signal.js';

/**
 * Reads or writes this origin's storage. What JSON cannot hold becomes `{$: its type, value}`.
 * @param {string} json The request: `origin`, and either `write` or `withDatabases`.
 * @returns {Promise<string | null>} Null if this document has another origin, or none.
 */
export async function storage(json) {
  'use strict';
  const MAX_DEPTH = 30;
  const MAX_DATABASE_BYTES = 32 << 20;
  const OPEN_TIMEOUT_MS = 3000;
  const request = JSON.parse(json);
  const scope = /** @type {any} */ (globalThis);
  /** @type {Set<string>} */
  const notes = new Set();
  let bytesLeft = MAX_DATABASE_BYTES;

  /** @param {number} bytes */
  function spend(bytes) {
    bytesLeft -= bytes;
    if (bytesLeft < 0) throw new RangeError();
  }

  /** @param {ArrayBufferLike} buffer */
  function toBase64(buffer) {
    const bytes = new Uint8Array(buffer);
    spend(bytes.length);
    let binary = '';
    for (let at = 0; at < bytes.length; at += 8192) binary += String.fromCharCode(...bytes.subarray(at, at + 8192));
    return btoa(binary);
  }

  /** @param {string} base64 */
  const fromBase64 = base64 => Uint8Array.from(atob(base64), letter => letter.charCodeAt(0)).buffer;

  /**
   * Compressors such as lz-string fill strings with half surrogate pairs, which no UTF-8 can carry.
   * @param {string} text
   */
  function encodeText(text) {
    if (text.isWellFormed()) return text;
    return {
      $: 'String',
      value: toBase64(Uint16Array.from(text.split(''), unit => unit.charCodeAt(0)).buffer),
      lossy: text.toWellFormed(),
    };
  }

  /**
   * @param {any} value
   * @returns {Promise<unknown>}
   */
  async function encode(value, depth = 0) {
    if (depth > MAX_DEPTH) throw new Error('it nests too deep or refers to itself');
    spend(typeof value === 'string' ? value.length : 8);
    if (typeof value === 'string') return encodeText(value);
    if (value === undefined) return { $: 'undefined' };
    if (typeof value === 'bigint') return { $: 'BigInt', value: String(value) };
    if (typeof value === 'number' && (!Number.isFinite(value) || Object.is(value, -0)))
      return { $: 'Number', value: value === 0 ? '-0' : String(value) };
    if (value === null || typeof value !== 'object') return value;
    const $ = Object.prototype.toString.call(value).slice(8, -1);
    /** @param {Iterable<unknown>} items */
    const encodeAll = async items => {
      const encoded = [];
      for (const item of items) encoded.push(await encode(item, depth + 1));
      return encoded;
    };
    if ($ === 'Array') return encodeAll(value);
    if ($ === 'Map' || $ === 'Set') return { $, value: await encodeAll(value) };
    if ($ === 'Date') return { $, value: value.toJSON() };
    if ($ === 'RegExp') return { $, value: value.source, flags: value.flags };
    if ($ === 'ArrayBuffer') return { $, value: toBase64(value) };
    if (ArrayBuffer.isView(value))
      return { $, value: toBase64(value.buffer.slice(value.byteOffset, value.byteOffset + value.byteLength)) };
    if (value instanceof Blob) {
      const { name, lastModified } = /** @type {File} */ (value);
      return { $, value: toBase64(await value.arrayBuffer()), type: value.type, name, lastModified };
    }
    if ($ === 'CryptoKey' && value.extractable) {
      return {
        $,
        value: await crypto.subtle.exportKey('jwk', value),
        algorithm: await encode(value.algorithm, depth + 1),
        usages: value.usages,
      };
    }
    if ($ !== 'Object') throw new Error(`it holds a ${$} that cannot be copied`);
    const items = await encodeAll(Object.values(value));
    const entries = Object.fromEntries(Object.keys(value).map((key, index) => [key.toWellFormed(), items[index]]));
    return '$' in value ? { $, value: entries } : entries;
  }

  /**
   * @param {any} encoded
   * @returns {Promise<any>}
   */
  async function decode(encoded) {
    if (encoded === null || typeof encoded !== 'object') return encoded;
    if (Array.isArray(encoded)) return Promise.all(encoded.map(decode));
    const { $, value } = encoded;
    if ($ === undefined || $ === 'Object') {
      return Object.fromEntries(
        await Promise.all(Object.entries($ ? value : encoded).map(async ([key, item]) => [key, await decode(item)])),
      );
    }
    if ($ === 'undefined') return undefined;
    if ($ === 'String')
      return Array.from(new Uint16Array(fromBase64(value)), unit => String.fromCharCode(unit)).join('');
    if ($ === 'Number' || $ === 'BigInt') return scope[$](value);
    if ($ === 'Map' || $ === 'Set') return new scope[$](await decode(value));
    if ($ === 'Date') return new Date(value ?? NaN);
    if ($ === 'RegExp') return new RegExp(value, encoded.flags);
    if ($ === 'ArrayBuffer') return fromBase64(value);
    if ($ === 'Blob') return new Blob([fromBase64(value)], encoded);
    if ($ === 'File') return new File([fromBase64(value)], encoded.name, encoded);
    if ($ === 'CryptoKey')
      return crypto.subtle.importKey('jwk', value, await decode(encoded.algorithm), true, encoded.usages);
    if (/^(DataView|(Big)?(Ui|I)nt\d+(Clamped)?Array|Float\d+Array)$/.test($)) return new scope[$](fromBase64(value));
    throw new Error(`there is no type ${$}`);
  }

  /**
   * @template T
   * @param {IDBRequest<T>} asked
   * @returns {Promise<T>}
   */
  const answer = asked =>
    new Promise((done, fail) =>
      Object.assign(asked, { onsuccess: () => done(asked.result), onerror: () => fail(asked.error) }),
    );

  /** @param {Storage} area */
  const readItems = area =>
    Object.fromEntries(
      Array.from({ length: area.length }, (_, index) => {
        const key = area.key(index) ?? '';
        if (!key.isWellFormed()) notes.add(`a storage key at ${origin} had half a surrogate pair, which was replaced`);
        return [key.toWellFormed(), encodeText(area.getItem(key) ?? '')];
      }),
    );

  /**
   * A key generator shows itself only to a write, which is then undone.
   * @param {IDBTransaction} transaction
   */
  async function readNextKeys(transaction) {
    const adding = [...transaction.objectStoreNames].map(async name => {
      const key = await answer(transaction.objectStore(name).add({})).catch(() => undefined);
      return /** @type {const} */ ([name, key]);
    });
    const keys = new Map(await Promise.all(adding));
    if (!transaction.error) transaction.abort();
    return keys;
  }

  /** @param {string} name */
  async function readDatabase(name) {
    const opening = indexedDB.open(name);
    // It was deleted meanwhile, and must not come back.
    opening.onupgradeneeded = () => opening.transaction?.abort();
    // An upgrade that waits for another tab holds up every later open.
    const database = await new Promise((/** @type {(database: IDBDatabase) => void} */ done, fail) => {
      const timer = setTimeout(() => {
        opening.onsuccess = () => opening.result.close();
        fail(new Error('it is blocked by an upgrade'));
      }, OPEN_TIMEOUT_MS);
      answer(opening)
        .then(done, fail)
        .finally(() => clearTimeout(timer));
    });
    const names = [...database.objectStoreNames];
    const transaction = names.length ? database.transaction(names) : null;
    const counted = names.filter(name => transaction?.objectStore(name).autoIncrement);
    const nextKeys = counted.length ? readNextKeys(database.transaction(counted, 'readwrite')) : null;
    // The transaction goes on, and the page can upgrade the database as soon as it ends.
    database.close();
    const read = await Promise.all(
      names.map(async name => {
        const store = /** @type {IDBTransaction} */ (transaction).objectStore(name);
        const indexes = [...store.indexNames]
          .map(name => store.index(name))
          .map(index => ({
            name: index.name,
            key_path: index.keyPath,
            unique: index.unique,
            multi_entry: index.multiEntry,
          }));
        const [keys, values] = await Promise.all([answer(store.getAllKeys()), answer(store.getAll())]);
        return {
          store: {
            name,
            key_path: store.keyPath,
            auto_increment: store.autoIncrement,
            next_key: (await nextKeys)?.get(name),
            indexes,
            records: /** @type {unknown[]} */ ([]),
          },
          keys,
          values,
        };
      }),
    );
    for (const { store, keys, values } of read) {
      for (const [index, key] of keys.entries()) {
        try {
          store.records.push([await encode(key), await encode(values[index])]);
        } catch (error) {
          if (bytesLeft < 0) throw error;
          notes.add(
            `a record of the database "${name}" at ${origin} was left out: ${error instanceof Error ? error.message : error}`,
          );
        }
      }
    }
    return { name, version: database.version, stores: read.map(({ store }) => store) };
  }

  /** @param {any} saved */
  async function writeDatabase({ name, version, stores }) {
    const records = await Promise.all(stores.map((/** @type {any} */ store) => decode(store.records)));
    const opening = indexedDB.open(name, version);
    opening.onupgradeneeded = () =>
      stores.forEach((/** @type {any} */ saved, /** @type {number} */ number) => {
        const store = opening.result.createObjectStore(saved.name, {
          keyPath: saved.key_path,
          autoIncrement: saved.auto_increment,
        });
        if (saved.next_key > 1) {
          const last = saved.next_key - 1;
          if (saved.key_path === null) store.put({}, last);
          else
            store.put(
              saved.key_path
                .split('.')
                .reduceRight((/** @type {unknown} */ inner, /** @type {string} */ name) => ({ [name]: inner }), last),
            );
          store.delete(last);
        }
        for (const index of saved.indexes)
          store.createIndex(index.name, index.key_path, { unique: index.unique, multiEntry: index.multi_entry });
        for (const [key, value] of records[number]) store.put(value, saved.key_path === null ? key : undefined);
      });
    (await answer(opening)).close();
  }

  /**
   * @param {Storage} area
   * @param {Record<string, unknown>} items
   */
  async function writeItems(area, items) {
    const decoded = await decode(Object.entries(items));
    area.clear();
    for (const [key, value] of decoded) area.setItem(key, value);
  }

  async function hasFiles() {
    const root = /** @type {any} */ (await navigator.storage.getDirectory());
    return !(await root.keys().next()).done;
  }

  if (origin !== request.origin) return null;
  if (request.write) {
    const { local_storage: local, session_storage: session, indexed_db: databases = [] } = request.write;
    const failed = (/** @type {string} */ what) => (/** @type {unknown} */ error) =>
      notes.add(`${what} at ${origin} was not restored: ${error}`);
    if (local) await writeItems(localStorage, local).catch(failed('localStorage'));
    if (session) await writeItems(sessionStorage, session).catch(failed('sessionStorage'));
    for (const database of databases) {
      // Chrome may still be closing the connections of the storage that has just been cleared, and then closes this one too.
      const again = () => writeDatabase(database);
      await again()
        .catch(again)
        .catch(again)
        .catch(failed(`the database "${database.name}"`));
    }
    return JSON.stringify({ notes: [...notes] });
  }

  // Scripts set cookies without any event in DevTools, and only a secure page can tell of it.
  if (scope.browserdSignal && scope.cookieStore) scope.cookieStore.onchange ??= () => signal({ kind: 'cookies' });
  const databases = [];
  for (const { name = '' } of request.withDatabases ? await indexedDB.databases() : []) {
    const before = bytesLeft;
    try {
      databases.push(await readDatabase(name));
    } catch (error) {
      notes.add(
        `the database "${name}" at ${origin} was left out: ${bytesLeft < 0 ? `the origin has more than ${MAX_DATABASE_BYTES >> 20} MiB` : error}`,
      );
      // A small one that follows may hold the login.
      bytesLeft = before;
    }
  }
  if (request.withDatabases && (await hasFiles().catch(() => false)))
    notes.add(`the files that ${origin} has in OPFS were left out`);
  bytesLeft = Infinity;
  // Last, so that nothing is written between this and the answer.
  const read = {
    local: readItems(localStorage),
    session: readItems(sessionStorage),
    tellsOfCookies: Boolean(scope.cookieStore),
  };
  return JSON.stringify({ ...read, databases, notes: [...notes].slice(0, 10) });
}
