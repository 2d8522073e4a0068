// Wraps a user's source so that it can run. The interpreter is the only parser, and no wrapping moves a line.
import { host } from './host.js';

/** How far back from the end the last statement is looked for. */
const TRIED_BOUNDARIES = 40;
const LEADING_COMMENTS = /^(?:\s|\/\/.*|\/\*[^]*?\*\/)*/;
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
 * Compiles a flow: one bare function, or statements that see `args`.
 * @param {string} text
 * @param {string} file
 * @returns {(args: unknown) => unknown}
 */
export function compileFlow(text, file) {
  const source = text.replace(/^\ufeff/, '').replace(/\r\n?/g, '\n');
  const [comments] = source.match(LEADING_COMMENTS) ?? [''];
  const code = source.slice(comments.length);
  const isBare = /^(?:async\s+)?function\s*\(/.test(code) || (FUNCTION_START.test(code) && isOneExpression(code));
  const body = isBare ? `${comments}return ${code}` : returningLastValue(source);
  checkSyntax(body, file);
  const compiled = host.evaluate(
    `(${parses(body, 'function') ? '' : 'async '}function (args) {${body}\n})`,
    file,
    false,
  );
  return isBare ? compiled() : compiled;
}

/**
 * Whether it is one expression, with at most a semicolon and comments after it.
 * @param {string} code
 */
export function isOneExpression(code) {
  return parses(`if (0) 0, ${code}\nelse;`);
}
