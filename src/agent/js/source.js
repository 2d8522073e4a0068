// Wraps a user's source so that it can run. The interpreter is the only parser, and no wrapping moves a line.
import { host, requests } from './host.js';

/** How far back from the end the last statement is looked for. */
const TRIED_BOUNDARIES = 40;
const LEADING_COMMENTS = /^(?:\s|\/\/.*|\/\*[^]*?\*\/)*/;
const DECLARATION = /^[ \t]*(?:(?:async\s+)?function|const|let|var)\s+([\w$]+)/gm;
const UNUSED = Symbol.for('unused');
const FUNCTION_START = /^(?:async\b\s*)?(?:function\b|(?:\([^()]*\)|[\w$]+)\s*=>)/;

/**
 * Whether it is valid as a function's body. None of it runs.
 * @param {string} body
 */
function parses(body, kind = 'async function') {
  try {
    host.evaluate(`(${kind} () {${body}\n})`, '<probe>', false);
    return true;
  } catch {
    return false;
  }
}

/**
 * Throws the source's syntax error, if it has one.
 * @param {string} source
 * @param {string} file
 */
export function checkSyntax(source, file) {
  // Left open, so that the error is about the user's text and not about our closing brackets.
  if (!parses(source)) host.evaluate(`(async function () {${source}`, file, false);
}

/**
 * Makes a function's body return its last statement, if that is an expression.
 * @param {string} body
 */
export function returningLastValue(body) {
  // After a mere line break, a bracket or a sign may carry the statement on.
  const boundaries = [...body.matchAll(/(?:^|;)\s*(?=[^\s/;])|[\n}]\s*(?=[\w$'"])/g)].map(
    found => found.index + found[0].length,
  );
  for (const at of boundaries.slice(-TRIED_BOUNDARIES).reverse()) {
    const [before, last] = [body.slice(0, at), body.slice(at)];
    const isDeclaration = /^(?:let|class|(?:async\s+)?function)\b/.test(last);
    // Only in a comment does a stray bracket do no harm.
    if (!isDeclaration && isOneExpression(last) && parses(before) && !parses(`${before} )`))
      return `${before};return ${last}`;
  }
  return body;
}

/**
 * Compiles a flow: a function, with any constants and helpers beside it, or statements that see `args`.
 * @param {string} text
 * @param {string} file
 * @returns {(args: unknown) => unknown}
 */
export function compileFlow(text, file) {
  const source = text.replace(/^\ufeff/, '').replace(/\r\n?/g, '\n');
  const [comments] = source.match(LEADING_COMMENTS) ?? [''];
  const code = source.slice(comments.length);
  const isBare = /^(?:async\s+)?function\s*\(/.test(code) || (FUNCTION_START.test(code) && isOneExpression(code));
  const body = isBare ? `${comments}return ${code}` : returningItsFunction(source);
  checkSyntax(body, file);
  const compiled = host.evaluate(
    `(${parses(body, 'function') ? '' : 'async '}function (args) {${body}\n})`,
    file,
    false,
  );
  if (isBare) return compiled();
  return args => {
    const before = requests.count;
    /** @param {unknown} result */
    const finish = result => {
      if (typeof result === 'function') return result(args);
      if (!isUnused(result)) return result;
      if (requests.count > before) return undefined;
      const unused = Object.entries(result[UNUSED]).filter(([, value]) => typeof value === 'function');
      if (unused.length > 1) {
        const names = unused.map(([name]) => name).join(', ');
        throw new Error(`${file} only declares the functions ${names}. Call the one that is the flow`);
      }
      return unused[0]?.[1](args);
    };
    const result = compiled(args);
    return result instanceof Promise ? result.then(finish) : finish(result);
  };
}

/**
 * @param {unknown} result
 * @returns {result is {[UNUSED]: Record<string, any>}}
 */
function isUnused(result) {
  return typeof result === 'object' && result !== null && UNUSED in result;
}

/**
 * Makes statements return their last value, a nameless function at their end, or the names that nothing uses.
 * @param {string} source
 */
function returningItsFunction(source) {
  const nameless = [...source.matchAll(/^(?:async\s+)?function\s*\(/gm)].at(-1)?.index;
  if (nameless !== undefined && !parses(source)) {
    const mended = `${source.slice(0, nameless)};return ${source.slice(nameless)}`;
    if (parses(mended)) return mended;
  }
  const body = returningLastValue(source);
  if (body !== source) return body;
  const words = source.replace(/\/\/.*|\/\*[^]*?\*\/|(["'])(?:\\.|(?!\1).)*\1/g, ' ').match(/(?<![.\w$])[\w$]+/g) ?? [];
  const uses = Map.groupBy(words, word => word);
  const unused = [...source.matchAll(DECLARATION)].map(([, name]) => name).filter(name => uses.get(name)?.length === 1);
  const entries = unused.map(name => `${name}: typeof ${name} === 'function' ? ${name} : null`);
  const telling = `${source}\n;return {[Symbol.for('unused')]: {${entries.join()}}}`;
  return parses(telling) ? telling : source;
}

/**
 * Whether it is one expression, with at most a semicolon and comments after it.
 * @param {string} code
 */
export function isOneExpression(code) {
  return parses(`if (0) 0, ${code}\nelse;`);
}
