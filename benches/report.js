// Puts the figures into docs/performance.md, each part between its two marks, and draws the chart.
import fs from 'node:fs';
import os from 'node:os';

/** @typedef {Record<string, number>} Figures */

const PAGE = new URL('../docs/performance.md', import.meta.url);
const README = new URL('../README.md', import.meta.url);
const CHART = new URL('../docs/performance.svg', import.meta.url);

/** Each figure's key and title. */
const STEPS = Object.entries({
  session: 'new session, ready for a script',
  navigate: 'navigate',
  click: 'click',
  fill: 'fill',
  text: 'get text',
  script: 'run a script',
  screenshot: 'screenshot of a page that just changed',
  journey: 'journey',
  look: 'look at a whole long article',
  save: 'save a two-origin login',
  fresh: 'fresh sessions with a journey, a second',
  memory: "the driver's own memory, MiB",
});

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
function write(part, text, page = PAGE) {
  const marked = new RegExp(`(?<=<!-- ${part} -->\n)[^]*?(?=<!-- end -->)`);
  fs.writeFileSync(
    page,
    fs.readFileSync(page, 'utf8').replace(marked, () => `${text}\n`),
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
  const rows = STEPS.map(([key, title]) => ({
    key,
    title,
    ratio: Math.min(lead(key, playwright), lead(key, puppeteer)),
  }));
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
      ],
      ...rows.map(({ key, title, ratio }) => [
        title,
        ...[ours, playwright, puppeteer, key === 'memory' ? {} : bare].map(figures => shown(figures[key])),
        times(lead(key, playwright)),
        times(ratio),
      ]),
      ['a gRPC call that asks Chrome nothing', shown(ours.hop), ...Array(5).fill('')],
    ]),
  );
  const [session, click, journey] = ['session', 'click', 'journey'].map(key => times(lead(key, playwright)));
  write(
    'steps',
    `Beside Playwright, a new session is ${session} as fast, a click ${click} and a journey through a plain form ${journey}.`,
    README,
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
  const rows = Object.entries({
    click: 'click, ms',
    journey: 'journey, ms',
    task: 'task in the React app, ms',
    calls: 'its tool calls',
    bytes: 'its replies, bytes',
    tools: 'tool list, bytes',
  });
  write(
    'agents',
    table([
      ['Median', 'browserd', 'agent-browser', 'Playwright MCP', 'Lead over agent-browser'],
      ...rows.map(([key, title]) => [
        title,
        ...servers.map(figures => (key === 'calls' ? String(figures[key]) : shown(figures[key]))),
        times(agentBrowser[key] / ours[key]),
      ]),
    ]),
  );
}

/** @param {Figures[]} drivers */
export function reportApp([ours, playwright]) {
  const rows = Object.entries({
    task: 'the whole task, ms',
    step: 'a click with a look, ms',
    restless: 'the same beside a clock that changes every 30 ms',
    plain: 'the same on the plain form, once it has used a timer',
    clicks: 'clicks a second on the plain form, 16 sessions',
  });
  const lead = (/** @type {string} */ key) => times((playwright[key] / ours[key]) ** (key === 'clicks' ? -1 : 1));
  write(
    'app',
    table([
      ['Median', 'browserd', 'Playwright', 'Lead'],
      ...rows.map(([key, title]) => [title, shown(ours[key]), shown(playwright[key]), lead(key)]),
    ]),
  );
  write(
    'app',
    `In a React app, a whole task is ${lead('task')} as fast, and a click with a look at the page ${lead('step')}.`,
    README,
  );
}

/** @param {Figures} figures */
export function reportCosts({ caret, spinner, animated, alone, watched, uploadMemory, ...many }) {
  write(
    'resting',
    table([
      ['16 sessions that nobody drives, each with', 'CPU of the daemon and Chrome, of one core'],
      ['A focused text field', `${shown(caret)}%`],
      ['A CSS spinner', `${shown(spinner)}%`],
      ['A canvas that a script redraws whole for each frame', `${shown(animated)}%`],
    ]),
  );
  write(
    'suspended',
    table([
      ['With 10,000 suspended sessions', 'Measured'],
      ['Starting the daemon, and stopping it', `${shown(many.startUp)} ms, and ${shown(many.stop)} ms`],
      ["The daemon's memory and CPU", `${shown(many.memory)} MiB, and ${many.cpu.toFixed(1)}% of a core`],
      ['Listing a page of 100', `${shown(many.list)} ms`],
      [
        'Waking one, beside making a new session and loading its page',
        `${shown(many.wake)} ms, and ${shown(many.coldLoad)} ms`,
      ],
      [
        'Memory for each one that this daemon has driven itself, and for 10,000 at that rate',
        `${shown(many.kibEach)} KiB, and ${shown(many.drivenMemory)} MiB`,
      ],
    ]),
  );
  write(
    'burdens',
    table([
      ['What', 'Measured'],
      [
        'One of many clicks in a row, alone and with a viewer of the screen',
        `${shown(alone)} ms, and ${shown(watched)} ms`,
      ],
      ["The growth of the daemon's peak memory for an upload of 50 MB over gRPC", `${shown(uploadMemory)} MiB`],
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
export function reportGrowth({ rows, columns: [small, large], firstPage, uncaptured, captured, framesASecond }) {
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
      ['A click that changes nothing to be saved', spread(uncaptured)],
      ['The same click writing to storage, so that recovery captures all the while', spread(captured)],
      ['WatchScreen at 1280 × 720, with the whole page animated', `${shown(framesASecond)} different frames a second`],
    ]),
  );
}
