// Puts the figures into docs/performance.md, each part between its two marks, and draws the chart.
import fs from 'node:fs';
import os from 'node:os';

/** @typedef {Record<string, number>} Figures */

const PAGE = new URL('../docs/performance.md', import.meta.url);
const CHART = new URL('../docs/performance.svg', import.meta.url);

/** Each figure's key and title, and the ratio to the better peer that we aim at. @type {[string, string, number?][]} */
const STEPS = [
  ['session', 'new session, ready for a script', 10],
  ['navigate', 'navigate', 1],
  ['click', 'click', 8],
  ['fill', 'fill', 3],
  ['text', 'get text', 1.5],
  ['script', 'run a script', 1],
  ['screenshot', 'screenshot of a page that just changed', 1.5],
  ['journey', 'journey', 2.5],
  ['look', 'look at a whole long article', 6],
  ['save', 'save a two-origin login'],
  ['fresh', 'fresh sessions with a journey, a second', 1.5],
  ['memory', "the driver's own memory, MiB", 3],
];

/** How many gRPC calls a step takes. @type {Record<string, number>} */
const CALLS = { navigate: 1, click: 1, fill: 1, text: 1, script: 1, screenshot: 1, journey: 8, look: 1 };

/** @param {number} [figure] */
const shown = figure =>
  figure === undefined
    ? ''
    : figure.toLocaleString('en', {
        maximumFractionDigits: figure < 100 ? 1 : 0,
        minimumFractionDigits: figure < 100 ? 1 : 0,
      });
/** @param {number} [ratio] */
const times = ratio => (ratio === undefined ? '' : `${Math.floor(ratio * 10) / 10}×`);
/** @param {string[][]} rows The first is the head. */
const table = ([head, ...rows]) =>
  [head, head.map(() => '---'), ...rows].map(cells => `| ${cells.join(' | ')} |`).join('\n');

/**
 * @param {string} part
 * @param {string} text
 */
function write(part, text) {
  const marked = new RegExp(`(?<=<!-- ${part} -->\n)[^]*?(?=<!-- end -->)`);
  fs.writeFileSync(
    PAGE,
    fs.readFileSync(PAGE, 'utf8').replace(marked, () => `${text}\n`),
  );
  console.log(`\n${text}`);
}

/** @param {string} chrome */
export function reportMachine(chrome) {
  const [{ model }] = os.cpus();
  write(
    'machine',
    `Measured on ${os.availableParallelism()} cores of ${model.trim()}, with Chrome ${chrome} and Node.js ${process.versions.node}.`,
  );
}

/** @param {Figures[]} drivers */
export function reportSteps([ours, playwright, puppeteer, bare]) {
  /** @type {(key: string, peer: Figures) => number} */
  const lead = (key, peer) => (key === 'fresh' ? ours[key] / peer[key] : (peer[key] ?? Infinity) / ours[key]);
  const rows = STEPS.map(([key, title, goal]) => ({
    key,
    title,
    goal,
    ratio: Math.min(lead(key, playwright), lead(key, puppeteer)),
  }));
  /** @param {string} key */
  const ceiling = key => {
    if (key === 'fresh') return bare[key] / Math.max(playwright[key], puppeteer[key]);
    return key in CALLS ? Math.min(playwright[key], puppeteer[key]) / (bare[key] + CALLS[key] * ours.hop) : undefined;
  };
  write(
    'steps',
    table([
      [
        'Median, ms',
        'browserd',
        'Playwright',
        'Puppeteer',
        'Bare DevTools',
        'Lead over Playwright',
        'Over the better peer',
        'Goal',
        'Ceiling',
      ],
      ...rows.map(({ key, title, goal, ratio }) => [
        title,
        ...[ours, playwright, puppeteer, key === 'memory' ? {} : bare].map(figures => shown(figures[key])),
        times(lead(key, playwright)),
        times(ratio),
        times(goal),
        times(ceiling(key)),
      ]),
      ['a gRPC call that asks Chrome nothing', shown(ours.hop), ...Array(7).fill('')],
    ]),
  );
  fs.writeFileSync(CHART, chart(rows));
}

/** @param {{title: string, ratio: number}[]} rows */
function chart(rows) {
  const [left, width, top, step] = [290, 380, 44, 26];
  const scale = width / Math.max(...rows.map(row => row.ratio));
  const bottom = top + rows.length * step;
  const bars = rows.map(({ title, ratio }, index) => {
    const [y, length] = [top + index * step, Math.round(ratio * scale)];
    return (
      `<text x="${left - 10}" y="${y + 14}" text-anchor="end">${title.replace(/,.*/, '')}</text>` +
      `<rect x="${left}" y="${y}" width="${length}" height="19" rx="2" fill="${ratio < 1 ? '#c2703d' : '#2f6fdd'}"/>` +
      `<text x="${left + Math.max(length, Math.round(scale)) + 6}" y="${y + 14}">${times(ratio)}</text>`
    );
  });
  return `<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 730 ${bottom + 10}" font-family="sans-serif" font-size="13" fill="#1c2330">
<rect width="100%" height="100%" fill="white"/>
<text x="365" y="24" text-anchor="middle" font-weight="bold">browserd's lead over the better of Playwright and Puppeteer (the line is 1×)</text>
${bars.join('\n')}
<path d="M${left + Math.round(scale)} ${top - 6}V${bottom}" stroke="#1c2330" stroke-dasharray="3 3"/>
</svg>
`;
}

/** @param {Figures[]} servers */
export function reportAgents(servers) {
  const [ours, agentBrowser] = servers;
  /** @type {[string, string, number?][]} */
  const rows = [
    ['click', 'click, ms', 1],
    ['journey', 'journey, ms', 2],
    ['tools', 'tool list, bytes'],
  ];
  write(
    'agents',
    table([
      ['Median', 'browserd', 'agent-browser', 'Playwright MCP', 'Lead over agent-browser', 'Goal'],
      ...rows.map(([key, title, goal]) => [
        title,
        ...servers.map(figures => shown(figures[key])),
        times(agentBrowser[key] / ours[key]),
        times(goal),
      ]),
    ]),
  );
}

/** @param {Figures[]} browsers */
export function reportEndpoint([ours, own]) {
  const rows = Object.entries({ firstPage: 'a new browser with its first page', journey: 'journey' });
  write(
    'endpoint',
    table([
      ['Median, ms', 'Through browserd', 'On its own Chrome', 'Speed through browserd'],
      ...rows.map(([key, title]) => [
        title,
        shown(ours[key]),
        shown(own[key]),
        `${(own[key] / ours[key]).toFixed(2)}×`,
      ]),
    ]),
  );
}

/** @param {{rows: Figures[], columns: Figures[], uncaptured: Figures, captured: Figures} & Figures} growth */
export function reportGrowth({
  rows,
  idle,
  idleChrome,
  columns: [small, large],
  firstPage,
  uncaptured,
  captured,
  framesASecond,
}) {
  const [first] = rows;
  write(
    'sessions',
    table([
      [
        'Sessions',
        'Actions a second',
        'p50, ms',
        'p99, ms',
        'All memory, MiB',
        'For each further session',
        "The daemon's own",
      ],
      ...rows.map(({ count, throughput, p50, p99, memory, own }) => [
        String(count),
        ...[throughput, p50, p99, memory, count > 1 ? (memory - first.memory) / (count - 1) : undefined, own].map(
          shown,
        ),
      ]),
    ]),
  );
  write(
    'sizes',
    table([
      ['Median, ms', 'The article', 'Ten times as long', 'Growth'],
      ...Object.keys(small).map(step => [
        step,
        shown(small[step]),
        shown(large[step]),
        times(large[step] / small[step]),
      ]),
    ]),
  );
  const spread = (/** @type {Figures} */ { p50, p99 }) => `p50 ${shown(p50)} ms, p99 ${shown(p99)} ms`;
  write(
    'others',
    table([
      ['What', 'Measured'],
      ['From starting the daemon to the first loaded page', `${shown(firstPage)} ms`],
      [
        `CPU with ${rows.at(-1)?.count} idle sessions, of one core`,
        `the daemon ${idle.toFixed(2)}%, Chrome ${shown(idleChrome)}%`,
      ],
      ['A click that changes nothing to be saved', spread(uncaptured)],
      ['The same click writing to storage, so that recovery captures all the while', spread(captured)],
      ['WatchScreen at 1280 × 720, with the whole page animated', `${shown(framesASecond)} different frames a second`],
    ]),
  );
}
