// Clocks, checks and memory, for every part of the benchmark.
import fs from 'node:fs';
import os from 'node:os';

/** The paths that run.js hands to the processes that it starts. */
export const { BENCH_BROWSERD: BROWSERD = '', BENCH_CHROME: CHROME = '' } = process.env;

/**
 * @param {number[]} numbers
 * @param {number} fraction
 */
export function percentile(numbers, fraction) {
  return numbers.toSorted((a, b) => a - b)[Math.floor(numbers.length * fraction)];
}

/** @param {number[]} numbers */
export const median = numbers => percentile(numbers, 0.5);

/** @param {() => Promise<unknown>} work */
export async function milliseconds(work) {
  const began = performance.now();
  await work();
  return performance.now() - began;
}

/**
 * The median time of `work` in milliseconds, after one run that does not count.
 * @param {number} runs
 * @param {() => Promise<unknown>} work
 * @param {() => Promise<unknown>} [prepare] Runs untimed before each.
 */
export async function time(runs, work, prepare) {
  const times = [];
  for (let run = 0; run <= runs; run++) {
    await prepare?.();
    times.push(await milliseconds(work));
  }
  return median(times.slice(1));
}

/**
 * @param {unknown} actual
 * @param {unknown} expected A RegExp is tested, and anything else compared.
 */
export function check(actual, expected) {
  if (expected instanceof RegExp ? expected.test(String(actual)) : actual === expected) return;
  throw new Error(`got ${String(actual).slice(0, 500)}, expected ${expected}`);
}

/** A folder that goes when this process does. */
export function scratchFolder() {
  const folder = fs.mkdtempSync(`${os.tmpdir()}/bench`);
  process.on('exit', () => fs.rmSync(folder, { recursive: true, force: true, maxRetries: 5 }));
  return folder;
}

/**
 * @param {number} pid
 * @param {string} file
 */
const procFile = (pid, file) => fs.readFileSync(`/proc/${pid}/${file}`, 'utf8');

/**
 * A process's proportional set size in MiB: shared pages count once across all who share them.
 * @param {number} pid
 */
export function memoryOf(pid) {
  return Number(/^Pss: +(\d+)/m.exec(procFile(pid, 'smaps_rollup'))?.[1] ?? 0) / 1024;
}

/**
 * A process and all that descend from it.
 * @param {number} pid
 * @returns {number[]}
 */
export function familyOf(pid) {
  const children = fs
    .readdirSync(`/proc/${pid}/task`)
    .flatMap(thread => procFile(pid, `task/${thread}/children`).match(/\d+/g) ?? []);
  return [pid, ...children.map(Number).flatMap(familyOf)];
}

/**
 * The milliseconds for which a process has run, in steps of ten.
 * @param {number} pid
 */
export function cpuOf(pid) {
  const [user, system] = procFile(pid, 'stat').split(') ')[1].split(' ').slice(11, 13).map(Number);
  return 10 * (user + system);
}
