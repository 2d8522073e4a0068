// `File` and `Flow`.
import { ask, host, requireText } from './host.js';
import { compileFlow } from './source.js';

let flowDepth = 0;

/** @param {unknown} path */
function checkedPath(path) {
  return requireText(path, 'the path');
}

export const files = {
  /**
   * @param {string} path
   * @param {unknown} content Text; a function is written as its source, and anything else as JSON.
   */
  write(path, content) {
    if (content === undefined) throw new TypeError('File.write needs a path and the text');
    const text = typeof content === 'object' ? JSON.stringify(content) : String(content);
    return ask('write_file', { path: checkedPath(path), text });
  },
  /** @param {string} path */
  read: path => ask('read_file', { path: checkedPath(path) }),
  /** @returns {string[]} */
  list: (folder = '') => ask('list_files', { folder: String(folder ?? '') }),
  /** @param {string} path */
  exists: path => ask('list_files', { folder: checkedPath(path) }).length > 0,
  /** @param {string} path */
  delete: path => ask('delete_file', { path: checkedPath(path) }),
};

export const flows = {
  /**
   * @param {string} path
   * @param {unknown} [args]
   */
  run(path, args) {
    if (flowDepth >= host.limits.flows)
      throw new RangeError(`flows nest more than ${host.limits.flows} deep. Does ${path} call itself?`);
    const { file, text } = ask('find_flow', { path: checkedPath(path) });
    flowDepth++;
    try {
      return compileFlow(text, file)(args ?? {});
    } catch (thrown) {
      if (!(thrown instanceof Error)) host.blame(file);
      throw thrown;
    } finally {
      flowDepth--;
    }
  },
};

/** A script that is stopped runs no `finally`. */
export function leaveFlows() {
  flowDepth = 0;
}
