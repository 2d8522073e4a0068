// `agent`. Each call of it is one step.
import { ask, host, perform, requireText, show } from './host.js';
import { look } from './look.js';
import { match } from './match.js';
import { wait } from './wait.js';

const DOCKER_HOST = /^(\s*(?:https?:\/\/)?(?:[^/?#]*@)?)host\.docker\.internal(?=[:/?#]|$)/i;

/**
 * For each verb of `agent.act`, the action and its parameters. Those that pages answer with requests settle.
 * @type {Record<string, (value: unknown) => [string, object?]>}
 */
const VERBS = {
  click: () => ['click', { settle: true }],
  input: value => ['fill', { text: needed(value, 'input') }],
  clear: () => ['fill', { text: '' }],
  focus: () => ['focus'],
  select: value => ['select', { [Array.isArray(value) ? 'values' : 'value']: needed(value, 'select'), settle: true }],
  check: value => ['check', { checked: value !== false }],
  uncheck: () => ['check', { checked: false }],
  hover: () => ['hover'],
  press: value => ['key_press', { text: needed(value, 'press'), settle: true }],
};

/**
 * @param {unknown} value
 * @param {string} verb
 */
function needed(value, verb) {
  if (value === undefined || value === null) throw new TypeError(`agent.act needs a value for "${verb}", not ${value}`);
  return value;
}

/** @param {string | {locator: string}} locator An entry of a look stands for its locator. */
function selectorOf(locator) {
  return requireText(typeof locator === 'object' ? locator?.locator : locator, 'the locator');
}

/**
 * @param {string} address
 * @param {unknown} record
 */
function navigate(address, record) {
  const { url, title } = perform('navigate', { url: address }, record).receipt;
  return { url, title };
}

const calls = {
  /**
   * @param {string} url
   * @param {unknown} [record]
   */
  go(url, record) {
    const local = requireText(url, 'the URL').replace(DOCKER_HOST, '$1localhost');
    if (local === url || !host.isInContainer) return navigate(local, record);
    try {
      return navigate(url, record);
    } catch (error) {
      // Not every container is told of its host.
      if (!String(error).includes('ERR_NAME_NOT_RESOLVED')) throw error;
      return navigate(local, record);
    }
  },
  look,
  /**
   * @param {string} locator
   * @param {string} verb
   * @param {unknown} [value]
   * @param {unknown} [record]
   */
  act(locator, verb, value, record) {
    if (!Object.hasOwn(VERBS, verb))
      throw new TypeError(`agent.act has no action ${show(verb)}; it is one of ${Object.keys(VERBS).join(', ')}`);
    const [action, parameters] = VERBS[verb](value);
    const { message, receipt } = perform(action, { selector: selectorOf(locator), ...parameters }, record);
    return { message, url: receipt.url, title: receipt.title };
  },
  wait,
  match,
  /** @param {string} locator */
  text: locator => perform('get_text', { selector: selectorOf(locator) }).value,
  /** @param {string | Function} script */
  eval: script => perform('execute_js', { script: typeof script === 'function' ? `(${script})()` : script }).value,
  /** @param {object} [options] */
  screenshot: options => perform('screenshot', options).image,
  /**
   * @param {{action: string}} step
   * @param {unknown} [record]
   */
  interact(step, record) {
    if (typeof step !== 'object' || !step || Array.isArray(step))
      throw new TypeError('agent.interact takes an object such as {action: "back"}');
    return perform(step.action, step, record);
  },
  handoff: (message = '') => ask('handoff', { message: String(message) }) ?? true,
};

/** @param {(...args: any[]) => unknown} call */
function asStep(call) {
  return (/** @type {unknown[]} */ ...args) => {
    const step = host.countStep();
    try {
      return call(...args);
    } catch (error) {
      throw error instanceof Error ? Object.assign(error, { step }) : error;
    }
  };
}

export const agent = Object.fromEntries(Object.entries(calls).map(([name, call]) => [name, asStep(call)]));
