// The globals that scripts see, and the calls that engine.rs makes.
import { toJson } from '../../injected/standalone/to_json.js';
import { agent } from './agent.js';
import { files, flows, leaveFlows } from './files.js';
import { host, show, wellFormedJson } from './host.js';
import { forward, noteGlobals, runScript, tidyVariables } from './variables.js';

/** Enough to get past our own frames to the user's. */
const STACK_FRAMES = 40;

/** @typedef {{script: string} | {flow: {path: string, args: unknown}}} Task */

/**
 * @param {string} json A `Task`.
 * @returns {Promise<string>} Its value as JSON.
 */
async function run(json) {
  /** @type {Task} */
  const task = JSON.parse(json);
  noteGlobals();
  const value = await ('script' in task ? runScript(task.script) : flows.run(task.flow.path, task.flow.args));
  const { depth, values } = host.limits;
  const copy = toJson.call(value, depth, values);
  if (!copy.problem) return wellFormedJson(copy.json);
  const problems = {
    cyclic: 'refers to itself',
    deep: `nests more than ${depth} deep`,
    large: `has more than ${values} values`,
  };
  throw new RangeError(`the script ran, but its result ${Reflect.get(problems, copy.problem)}. Return plain data`);
}

/** @param {boolean} ranOutOfMemory */
function tidy(ranOutOfMemory) {
  leaveFlows();
  tidyVariables(ranOutOfMemory);
}

/** @param {string} prefix */
function logger(prefix) {
  return (/** @type {unknown[]} */ ...values) =>
    host.log(
      (prefix + values.map(value => (typeof value === 'string' ? value : show(value))).join(' ')).toWellFormed(),
    );
}

const printer = {
  log: logger(''),
  info: logger(''),
  debug: logger(''),
  warn: logger('warn: '),
  error: logger('error: '),
};

Reflect.set(Error, 'stackTraceLimit', STACK_FRAMES);
for (const [name, value] of Object.entries({
  agent,
  File: files,
  Flow: flows,
  console: printer,
  $browserd: { run, tidy, forward },
})) {
  Object.defineProperty(globalThis, name, { value: Object.freeze(value) });
}
