// agent.wait: for a navigation, an element or an expression.
import { ask, perform, requireText } from './host.js';

const LOAD_TIMEOUT_MS = 30000;
const LOCATOR_START =
  /^(?:\{\^?[\w*-]*(?::\d+)?\}|@e\d|\(*\.?\/\/|\/html|(?:text|role|label|placeholder|testid|data-testid|aria-label|xpath|css)=(?!=))/i;
/** Without those that are likelier to name a page's variable, such as `data` and `map`. */
const TAGS = new Set(
  (
    'a abbr address article aside audio b blockquote body br button canvas caption code dd details dialog div dl dt em ' +
    'fieldset figcaption figure footer form h1 h2 h3 h4 h5 h6 header hr html i iframe img input label legend li main mark menu meter nav ' +
    'ol optgroup option output p path picture pre progress section select small span strong summary svg table tbody td textarea tfoot ' +
    'th thead time tr u ul video'
  ).split(' '),
);

/**
 * @param {string | number} target
 * @param {number} [ms]
 */
export function wait(target, ms) {
  if (typeof target === 'number') return ask('pause', { ms: Math.max(0, Math.round(target)) }) ?? true;
  const text = requireText(target, 'what agent.wait waits for').trim();
  // To an action, zero means the default.
  const timeout = typeof ms === 'number' ? Math.max(1, Math.round(ms)) : ms;
  if (text === 'navigation') return awaitNavigation(timeout);
  perform('wait_for', { [isLocator(text) ? 'selector' : 'script']: text, timeout_ms: timeout });
  return true;
}

/**
 * An action waits for the page that it loads, so most often the navigation is over already.
 * @param {number | undefined} timeout
 */
function awaitNavigation(timeout) {
  /** @type {{navigated: boolean, url: string, at: number}} */
  const last = ask('arrival');
  if (!last.navigated) {
    const script = `performance.timeOrigin > ${last.at} || location.href !== ${JSON.stringify(last.url)}`;
    try {
      perform('wait_for', { script, timeout_ms: timeout });
    } catch (error) {
      if (!(error instanceof Error) || Reflect.get(error, 'reason') !== 'TIMED_OUT') throw error;
      throw Object.assign(error, { message: `no navigation came${timeout ? ` within ${timeout} ms` : ''}` });
    }
  }
  perform('wait_for', {
    script: 'document.readyState === "complete"',
    timeout_ms: Math.max(timeout ?? 0, LOAD_TIMEOUT_MS),
  });
  /** @type {{url: string, title: string, active: boolean}[]} */
  const tabs = perform('list_tabs').tabs;
  const { url, title } = tabs.find(tab => tab.active) ?? {};
  return { url, title };
}

/**
 * It is one if it starts like one, or reads as CSS whose tags all exist: `ul > li.done`, but not `app.ready`.
 * @param {string} text
 */
function isLocator(text) {
  const [first] = text.split(' >> ');
  if (LOCATOR_START.test(first)) return true;
  const bare = first
    .replace(/\\./g, 'x')
    .replace(/"[^"]*"|'[^']*'/g, 'x')
    .replace(/\[[a-z][^\]]*\]/gi, '.x')
    .replace(/(:[\w-]+)\((?:[^()]|\([^()]*\))*\)/g, '$1');
  return bare.split(/\s*[>+~,]\s*|\s+/).every(compound => {
    const [whole, tag] = compound.match(/^([a-z][a-z\d-]*|\*)?(?:(?:[.#]|::?)[\p{L}_-][\p{L}\p{N}_-]*)*$/u) ?? [];
    return whole && (!tag || tag === '*' || TAGS.has(tag) || /-[a-z]/.test(tag));
  });
}
