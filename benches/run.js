// Runs the benchmark, and writes its tables and its chart into docs/performance.md. Linux only.
// Usage: node benches/run.js PATH/TO/browserd [app] [steps] [agents] [endpoint] [growth] [costs]
import { execFileSync } from 'node:child_process';
import path from 'node:path';
import { fileURLToPath } from 'node:url';

import { median } from './measuring.js';
import {
  reportAgents,
  reportApp,
  reportCosts,
  reportEndpoint,
  reportGrowth,
  reportMachine,
  reportSteps,
} from './report.js';

const ROUNDS = Number(process.env.BENCH_ROUNDS ?? 3);
const [browserd, ...wanted] = process.argv.slice(2);
const doctor = execFileSync(browserd, ['doctor'], { encoding: 'utf8' });
const env = { ...process.env, BENCH_BROWSERD: path.resolve(browserd), BENCH_CHROME: /found (.*)/.exec(doctor)?.[1] };

/**
 * @param {string} part
 * @param {string} name
 */
function measure(part, name) {
  const script = fileURLToPath(new URL('one.js', import.meta.url));
  const figures = execFileSync(process.execPath, [script, part, name], {
    env,
    encoding: 'utf8',
    stdio: ['ignore', 'pipe', 'inherit'],
  });
  console.error(part, name, figures.replace(/(\.\d\d)\d+/g, '$1'));
  return JSON.parse(figures);
}

/**
 * For each name, the median of each figure over interleaved rounds.
 * @param {string} part
 * @param {string[]} names
 */
function compare(part, names) {
  const rounds = Array.from({ length: ROUNDS }, () => names.map(name => measure(part, name)));
  return names.map((_, index) =>
    Object.fromEntries(Object.keys(rounds[0][index]).map(key => [key, median(rounds.map(round => round[index][key]))])),
  );
}

/**
 * The figures of several measurements, each taken once.
 * @param {string} part
 * @param {string[]} names
 */
const gather = (part, names) => Object.assign({}, ...names.map(name => measure(part, name)));

const parts = {
  app: () => reportApp(compare('app', ['browserd', 'playwright'])),
  steps: () => reportSteps(compare('steps', ['browserd', 'playwright', 'puppeteer', 'bare'])),
  agents: () => reportAgents(compare('agents', ['browserd', 'agent-browser', 'playwright'])),
  endpoint: () => reportEndpoint(compare('endpoint', ['browserd', 'playwright'])),
  growth: () => reportGrowth(gather('growth', ['sessions', 'sizes', 'others'])),
  costs: () => reportCosts(gather('costs', ['idle', 'suspended', 'viewer', 'upload'])),
};
for (const part of wanted.length ? wanted : Object.keys(parts)) parts[part]();
reportMachine(/\d+(\.\d+){3}/.exec(doctor)?.[0] ?? '');
