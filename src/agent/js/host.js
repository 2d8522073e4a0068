// The way out of the interpreter.

/**
 * The functions of ../host.rs.
 * @typedef {object} Host
 * @property {(request: string) => string} ask Blocks until the session has answered.
 * @property {(line: string) => void} log
 * @property {() => number} countStep
 * @property {(file: string) => void} blame Names the flow that threw a value with no stack.
 * @property {(source: string, file: string, awaits: boolean) => any} evaluate
 * @property {boolean} isInContainer
 * @property {{depth: number, values: number, flows: number}} limits
 */

/** @type {Host} */
export const host = Reflect.get(globalThis, 'host');
Reflect.deleteProperty(globalThis, 'host');

/** How often scripts have asked their session for anything. */
export const requests = { count: 0 };

/**
 * JSON without half a surrogate pair, which no other language takes.
 * @param {unknown} value
 */
export function wellFormedJson(value) {
  const json = JSON.stringify(value);
  return json.includes('\\ud')
    ? json.replace(/\\(?:\\|ud[89a-f]..)/g, escape => (escape.length > 2 ? '\ufffd' : escape))
    : json;
}

/**
 * Sends a `Request` of ../../agent.rs. A failure is thrown with its `reason`.
 * @param {string} kind
 * @param {object} [fields]
 * @returns {any}
 */
export function ask(kind, fields) {
  requests.count++;
  const { value, error, reason } = JSON.parse(host.ask(wellFormedJson({ kind, ...fields })));
  if (reason) throw Object.assign(new Error(error), { reason });
  return value;
}

/**
 * Runs an action, and returns its reply as flat JSON.
 * @param {string} action
 * @param {object} [parameters]
 * @param {unknown} [record] What an exported flow has recorded of the step. `forEach` passes a number here.
 */
export function perform(action, parameters, record) {
  return ask('act', { step: { action, ...parameters }, record: typeof record === 'object' ? record : null });
}

/**
 * A value in words, for a log or a message.
 * @param {unknown} value
 */
export function show(value) {
  if (typeof value === 'string') return JSON.stringify(value);
  if (typeof value !== 'object' || value instanceof Error || value instanceof RegExp) return String(value);
  try {
    return JSON.stringify(value, (_, item) =>
      item instanceof Set || item instanceof Map ? [...item] : typeof item === 'bigint' ? `${item}` : item,
    );
  } catch {
    return '[an object that refers to itself]';
  }
}

/**
 * @param {unknown} value
 * @param {string} what
 */
export function requireText(value, what) {
  if (typeof value === 'string' && value) return value;
  throw new TypeError(`${what} must be a string that is not empty, not ${show(value)?.slice(0, 100)}`);
}
