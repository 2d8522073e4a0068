// agent.match: deep comparison, and the difference in words.
import { show } from './host.js';

const SHOWN_DIFFERENCES = 5;
const SHOWN_LENGTH = 300;

/**
 * @param {unknown} actual
 * @param {unknown[]} rest The expected value, after an operator if there is one.
 */
export function match(actual, ...rest) {
  if (!rest.length) throw new TypeError('agent.match needs an expected value');
  const [operator, expected] = rest.length > 1 ? rest : ['==', rest[0]];
  const problem = problemWith(actual, operator, expected);
  if (problem) throw Object.assign(new Error(problem), { name: 'MatchError' });
  return true;
}

/**
 * @param {unknown} actual
 * @param {unknown} operator
 * @param {unknown} expected
 */
function problemWith(actual, operator, expected) {
  switch (operator) {
    case '==':
      return differences(actual, expected, '').slice(0, SHOWN_DIFFERENCES).join('; ');
    case '!=':
      return isEqual(actual, expected) && `expected anything but ${briefly(expected)}`;
    case 'contains':
      return !includes(actual, expected) && `${briefly(actual)} does not contain ${briefly(expected)}`;
    case '!contains':
      return includes(actual, expected) && `${briefly(actual)} contains ${briefly(expected)}`;
    default:
      throw new TypeError(`agent.match has no operator ${briefly(operator)}; it is one of ==, !=, contains, !contains`);
  }
}

/**
 * @param {any} actual
 * @param {any} expected
 * @param {string} path
 * @returns {string[]}
 */
function differences(actual, expected, path) {
  if (actual === expected || Object.is(actual, expected)) return [];
  const isList = Array.isArray(actual) && Array.isArray(expected);
  if (isList || (isRecord(actual) && isRecord(expected))) {
    const lengths =
      isList && actual.length !== expected.length
        ? [`${path && `at ${path}: `}expected a list of ${expected.length}, got ${actual.length}`]
        : [];
    const keys = [...new Set([...Object.keys(expected), ...Object.keys(actual)])];
    return lengths.concat(
      keys.flatMap(key =>
        differences(actual[key], expected[key], isList ? `${path}[${key}]` : `${path}${path && '.'}${key}`),
      ),
    );
  }
  // Dates, sets and the like.
  const isAlike =
    actual instanceof Object &&
    typeof actual !== 'function' &&
    actual.constructor === expected?.constructor &&
    show(actual) === show(expected);
  return isAlike ? [] : [`${path && `at ${path}: `}expected ${briefly(expected)}, got ${briefly(actual)}`];
}

/**
 * Text holds its parts, an object some of its entries, and a list an item or several.
 * @param {any} whole
 * @param {any} part
 * @returns {boolean}
 */
function includes(whole, part) {
  if (typeof whole === 'string') return whole.includes(String(part));
  if (isRecord(whole) && isRecord(part)) return Object.keys(part).every(key => fits(whole[key], part[key]));
  if (!Array.isArray(whole)) throw new TypeError(`contains needs text, a list or two objects, not ${briefly(whole)}`);
  /** @param {unknown} wanted */
  const holds = wanted => whole.some(item => fits(item, wanted));
  return holds(part) || (Array.isArray(part) && part.every(holds));
}

/**
 * @param {unknown} actual
 * @param {unknown} wanted
 */
function fits(actual, wanted) {
  return isRecord(actual) && isRecord(wanted) ? includes(actual, wanted) : isEqual(actual, wanted);
}

/**
 * @param {unknown} actual
 * @param {unknown} expected
 */
function isEqual(actual, expected) {
  return !differences(actual, expected, '').length;
}

/** @param {unknown} value */
function isRecord(value) {
  return Object.prototype.toString.call(value) === '[object Object]';
}

/** @param {unknown} value */
function briefly(value) {
  const text = String(show(value));
  return text.length > SHOWN_LENGTH ? `${text.slice(0, SHOWN_LENGTH)}…` : text;
}
