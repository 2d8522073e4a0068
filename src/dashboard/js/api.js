// Every request to the daemon goes through `request` or `openSocket`.

const TOKEN_KEY = 'browserd.v1.token';
const READ_TIMEOUT_MS = 10_000;

/** Tells of `reachable`, `unreachable` and `unauthenticated`. */
export const daemon = new EventTarget();

export class ApiError extends Error {
  /** @param {string} reason @param {string} message */
  constructor(reason, message) {
    super(message);
    this.reason = reason;
  }
}

/** @param {unknown} error */
export const reasonOf = error => (error instanceof ApiError ? error.reason : '');

export const hasToken = () => sessionStorage.getItem(TOKEN_KEY) !== null;
/** @param {string} token */
export const keepToken = token => sessionStorage.setItem(TOKEN_KEY, token);
export const forgetToken = () => sessionStorage.removeItem(TOKEN_KEY);

/** Paths are relative, so that the dashboard also works under a proxy's prefix.
 * @param {string} id @param {string} rest */
export const sessionPath = (id, rest) => `sessions/${encodeURIComponent(id)}/${rest}`;

/** @param {string} path @param {{method?: string, body?: object, signal?: AbortSignal}} options
 * An abort of the signal is the caller's own doing, and tells nothing of the daemon. */
export async function request(path, { method = 'GET', body, signal }) {
  const token = sessionStorage.getItem(TOKEN_KEY);
  const headers = new Headers(token === null ? {} : { authorization: `Bearer ${token}` });
  let response;
  try {
    response = await fetch(path, { method, headers, body: body && JSON.stringify(body), signal, cache: 'no-store' });
  } catch (error) {
    throw signal?.aborted ? error : unreachable();
  }
  const failure = response.ok ? null : await response.json().catch(() => ({}));
  signal?.throwIfAborted();
  // A failure without a reason is a proxy's.
  if (failure && (!failure.reason || failure.reason === 'SHUTTING_DOWN')) throw unreachable();
  daemon.dispatchEvent(new Event(response.status === 401 ? 'unauthenticated' : 'reachable'));
  if (failure) throw new ApiError(failure.reason, failure.error);
  return response;
}

function unreachable() {
  daemon.dispatchEvent(new Event('unreachable'));
  return new ApiError('UNREACHABLE', 'The daemon does not answer.');
}

/** @param {string} path @param {AbortSignal} signal @returns {Promise<any>} */
export async function read(path, signal) {
  const time_limit = AbortSignal.timeout(READ_TIMEOUT_MS);
  try {
    return await (await request(path, { signal: AbortSignal.any([signal, time_limit]) })).json();
  } catch (error) {
    throw time_limit.aborted ? unreachable() : error;
  }
}

/** All pages of a list.
 * @param {string} path @param {string} key @param {AbortSignal} signal @param {Record<string, string>} [filter]
 * @returns {Promise<any[]>} */
export async function readAll(path, key, signal, filter) {
  const items = [];
  let token = '';
  do {
    const page = await read(
      `${path}?${new URLSearchParams({ ...filter, page_size: '1000', page_token: token })}`,
      signal,
    );
    items.push(...page[key]);
    token = page.next_page_token;
  } while (token);
  return items;
}

/** An abort takes the call out of the session's queue.
 * @param {string} method @param {string} path @param {object} [body] @param {AbortSignal} [signal] @returns {Promise<any>} */
export const send = async (method, path, body, signal) => (await request(path, { method, body, signal })).json();

/** @param {string} id @param {string} action @param {object} [parameters] @param {AbortSignal} [signal] */
export const act = (id, action, parameters, signal) =>
  send('POST', sessionPath(id, 'interact'), { action, ...parameters }, signal);

/** A page can give a WebSocket no header, so the token goes as one of its protocols. @param {string} path */
export function openSocket(path) {
  const token = sessionStorage.getItem(TOKEN_KEY);
  const encoded = token && btoa(token).replaceAll('+', '-').replaceAll('/', '_').replaceAll('=', '');
  const url = new URL(path, location.href).href.replace(/^http/, 'ws');
  return new WebSocket(url, encoded ? ['browserd', `bearer.${encoded}`] : ['browserd']);
}
