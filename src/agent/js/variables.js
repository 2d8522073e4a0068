// Runs a script so that its variables last, and can be declared again. Each script has a scope of its own, whose
// names the global object forwards to.
import { host } from './host.js';
import { checkSyntax, isOneExpression, returningLastValue } from './source.js';

const SCRIPT_FILE = 'script';

/** What the running script has declared, and what each name meant before. @type {Map<string, {read: () => unknown, before?: PropertyDescriptor}>} */
const declared = new Map();
/** @type {Set<string>} */
let globalsBefore = new Set();

export function noteGlobals() {
  globalsBefore = new Set(Object.keys(globalThis));
}

/**
 * @param {string} text
 * @returns {Promise<unknown>} Its last value, or what it returns.
 */
export async function runScript(text) {
  // As a statement, an object would be a block.
  const source = /^\s*\{/.test(text) && isOneExpression(text) ? `0,${text}` : text;
  checkSyntax(source, SCRIPT_FILE);
  const { vars, others } = declarationsIn(source);
  /** @param {string[]} names */
  const forwarding = names =>
    names.map(name => `$browserd.forward('${name}', () => ${name}, $value => ${name} = $value);`).join('');
  // The global that `var` makes by itself could never be replaced.
  for (const name of vars) if (!Object.hasOwn(globalThis, name)) setGlobal(name, undefined);
  let running;
  try {
    running = host.evaluate(`{${forwarding(others)}${source}\n}`, SCRIPT_FILE, true);
  } catch {
    // It has a `return`, which only a function can.
    const inherited = vars.map(name => `${name} = globalThis.${name};`).join('');
    const body = inherited + forwarding([...vars, ...others]) + returningLastValue(source);
    return host.evaluate(`(async function () {${body}\n})`, SCRIPT_FILE, false)();
  }
  return (await running).value;
}

/**
 * The names that a script declares at its top level. They are hoisted, so this shows before any of it runs.
 * @param {string} source
 */
function declarationsIn(source) {
  /** @type {{vars: string[], others: string[]}} */
  const found = { vars: [], others: [] };
  if (!/\b(?:var|let|const|class|function)\b/.test(source)) return found;
  let isOutside;
  let typeOf = (/** @type {string} */ name) => name;
  const outside = new Proxy({}, { has: (_, name) => (isOutside = name !== 'eval' && name !== '$give') });
  const probe = `(($outside, $give) => { with ($outside) (async () => { $give($name => eval('typeof ' + $name)); return; ${source}\n})(); })`;
  host.evaluate(probe, '<probe>', false)(outside, (/** @type {typeof typeOf} */ given) => (typeOf = given));
  for (const name of new Set(source.match(/[\p{ID_Start}_$][\p{ID_Continue}$]*/gu))) {
    if (['this', 'null', 'true', 'false', 'eval', '$name', '$give'].includes(name)) continue;
    try {
      const type = typeOf(name);
      if (!isOutside) (type === 'undefined' ? found.vars : found.others).push(name);
    } catch (error) {
      // A keyword is a syntax error.
      if (error instanceof ReferenceError) found.others.push(name);
    }
  }
  return found;
}

/**
 * @param {string} name
 * @param {() => unknown} read
 * @param {(value: unknown) => void} write
 */
export function forward(name, read, write) {
  declared.set(name, { read, before: Object.getOwnPropertyDescriptor(globalThis, name) });
  /** @param {unknown} value */
  const set = value => {
    try {
      write(value);
    } catch {
      // An earlier script's constant.
      setGlobal(name, value);
    }
  };
  Reflect.defineProperty(globalThis, name, { get: read, set, enumerable: true, configurable: true });
}

/**
 * After a script: a declaration that it never reached leaves the name as it was.
 * @param {boolean} dropsAll So do all others, to free the memory that it ran out of.
 */
export function tidyVariables(dropsAll) {
  for (const [name, { read, before }] of declared) {
    if (!dropsAll && isInitialised(read)) continue;
    if (before) Reflect.defineProperty(globalThis, name, before);
    else Reflect.deleteProperty(globalThis, name);
  }
  declared.clear();
  if (dropsAll)
    Object.keys(globalThis)
      .filter(name => !globalsBefore.has(name))
      .forEach(name => Reflect.deleteProperty(globalThis, name));
}

/** @param {() => unknown} read */
function isInitialised(read) {
  try {
    read();
    return true;
  } catch {
    return false;
  }
}

/**
 * @param {string} name
 * @param {unknown} value
 */
function setGlobal(name, value) {
  Reflect.defineProperty(globalThis, name, { value, writable: true, enumerable: true, configurable: true });
}
