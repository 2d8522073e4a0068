// The same steps through each MCP server, over stdio, as a model's tool calls.
import { spawn } from 'node:child_process';
import { EventEmitter, once } from 'node:events';
import fs from 'node:fs';
import readline from 'node:readline';
import { fileURLToPath } from 'node:url';

import { task } from './app.js';
import { startDaemon } from './drivers/browserd.js';
import { BROWSERD, CHROME, check, scratchFolder, time } from './measuring.js';
import { journey } from './steps.js';

/**
 * @typedef {(tool: string, parameters?: object) => Promise<string>} Call
 * @typedef {import('./steps.js').Page} Page
 * @typedef {{command: string[], env?: Record<string, string>, page: (call: Call) => Page}} Server
 */

const installed = (/** @type {string} */ path) => fileURLToPath(new URL(`node_modules/${path}`, import.meta.url));
const FLAGS = ['--disable-gpu', ...(process.getuid?.() === 0 ? ['--no-sandbox'] : [])];

/** @type {Record<string, (folder: string) => Promise<Server>>} */
const SERVERS = {
  async browserd() {
    const daemon = await startDaemon();
    const page = (/** @type {Call} */ call) => ({
      go: url => call('interact', { action: 'navigate', url }),
      // A click's reply must tell its change.
      click: selector => call('interact', { action: 'click', selector }).then(reply => check(reply, /changed|added/i)),
      submit: selector => call('interact', { action: 'click', selector }),
      fill: (selector, text) => call('interact', { action: 'fill', selector, text }),
      select: (selector, value) => call('interact', { action: 'select', selector, value }),
      pick: (selector, value) => call('interact', { action: 'select', selector, value }),
      text: selector => call('interact', { action: 'get_text', selector }),
      close: daemon.stop,
    });
    return { command: [`${BROWSERD}-mcp`, '--addr', daemon.address], page };
  },

  async playwright(folder) {
    fs.writeFileSync(
      `${folder}/config.json`,
      JSON.stringify({ browser: { browserName: 'chromium', launchOptions: { executablePath: CHROME, args: FLAGS } } }),
    );
    const page = (/** @type {Call} */ call) => ({
      go: url => call('browser_navigate', { url }),
      click: target => call('browser_click', { target }),
      submit: target => call('browser_click', { target }),
      fill: (target, text) => call('browser_type', { target, text }),
      select: (target, value) => call('browser_select_option', { target, values: [value] }),
      see: () => call('browser_snapshot'),
      text: target => call('browser_evaluate', { target, function: 'element => element.innerText' }),
      close: () => call('browser_close'),
    });
    return {
      command: [
        process.execPath,
        installed('@playwright/mcp/cli.js'),
        '--headless',
        '--isolated',
        '--config',
        'config.json',
      ],
      page,
    };
  },

  async 'agent-browser'(folder) {
    const program = installed(`agent-browser/bin/agent-browser-${process.platform}-${process.arch}`);
    fs.chmodSync(program, 0o755);
    const page = (/** @type {Call} */ call) => ({
      go: url => call('agent_browser_open', { url }),
      click: selector => call('agent_browser_click', { selector }),
      // Its click does not wait for the page that follows.
      submit: selector =>
        call('agent_browser_click', { selector }).then(() =>
          call('agent_browser_wait_for_selector', { selector: '#summary' }),
        ),
      fill: (selector, text) => call('agent_browser_fill', { selector, text }),
      select: (selector, value) => call('agent_browser_select', { selector, values: [value] }),
      see: () => call('agent_browser_snapshot'),
      text: selector => call('agent_browser_get_text', { selector }),
      close: () => call('agent_browser_close'),
    });
    return {
      command: [program, 'mcp'],
      env: { HOME: folder, AGENT_BROWSER_EXECUTABLE_PATH: CHROME, AGENT_BROWSER_ARGS: FLAGS.join('\n') },
      page,
    };
  },
};

/**
 * The page as a model drives it. Where a reply does not show the page, the model must ask to see it: after a load, and
 * for the options of a select.
 * @param {Page} page
 * @returns {Page}
 */
function asAModel(page) {
  if (!page.see) return page;
  return {
    ...page,
    go: url => page.go(url).then(() => page.see()),
    async pick(selector, name) {
      await page.click(selector);
      check(await page.see(), new RegExp(name));
      await page.click(`[data-name=${name}]`);
    },
  };
}

/**
 * @param {string} name
 * @param {string} site
 */
export async function measure(name, site) {
  const folder = scratchFolder();
  const {
    command: [program, ...words],
    env,
    page: pageOf,
  } = await SERVERS[name](folder);
  const server = spawn(program, words, {
    cwd: folder,
    env: { ...process.env, ...env },
    stdio: ['pipe', 'pipe', 'ignore'],
  });
  const replies = new EventEmitter();
  readline
    .createInterface(server.stdout)
    .on('line', line => (reply => replies.emit(reply.id, reply))(JSON.parse(line)));
  const send = (/** @type {object} */ message) =>
    server.stdin.write(`${JSON.stringify({ jsonrpc: '2.0', ...message })}\n`);
  let lastId = 0;
  /** @type {(method: string, params: object) => Promise<any>} */
  const request = async (method, params) => {
    send({ id: ++lastId, method, params });
    const [{ result, error }] = await once(replies, String(lastId));
    if (error || result.isError) throw new Error(`${name}: ${JSON.stringify(error ?? result)}`);
    return result;
  };
  await request('initialize', {
    protocolVersion: '2025-06-18',
    capabilities: {},
    clientInfo: { name: 'benchmark', version: '1' },
  });
  send({ method: 'notifications/initialized' });
  let [calls, bytes] = [0, 0];
  const page = pageOf(async (tool, parameters = {}) => {
    const content = JSON.stringify((await request('tools/call', { name: tool, arguments: parameters })).content);
    [calls, bytes] = [calls + 1, bytes + Buffer.byteLength(content)];
    return content;
  });
  const runs = name === 'playwright' ? 3 : 11;
  try {
    const tools = JSON.stringify((await request('tools/list', {})).tools).length;
    await page.go(`${site}/form.html`);
    const click = await time(runs, () => page.click('#count'));
    check(await page.text('#clicks'), new RegExp(`\\D${runs + 1}\\D`));
    const figures = { tools, click, journey: await time(runs, () => journey(page, site)) };
    const taskTime = await time(
      Math.min(runs, 5),
      () => task(asAModel(page), site),
      async () => ([calls, bytes] = [0, 0]),
    );
    return { ...figures, task: taskTime, calls, bytes };
  } finally {
    await page.close();
    server.kill();
  }
}
