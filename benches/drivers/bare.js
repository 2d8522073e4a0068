// The fewest DevTools commands that do each step, with no wait, check or receipt: what Chrome itself costs.
// It has the Chrome features that browserd chooses for speed, so that it stays the limit.
import { spawn } from 'node:child_process';
import { EventEmitter, once } from 'node:events';

import { CHROME, scratchFolder } from '../measuring.js';

const FLAGS = [
  '--headless',
  '--disable-gpu',
  '--remote-debugging-pipe',
  '--disable-background-networking',
  '--disable-features=RenderDocument,SpareRendererForSitePerProcess,PaintHolding',
  '--enable-features=CDPScreenshotNewSurface',
];
/** Reads one style, the box and the text of each element: less than any look could do with. */
const WALK = `Array.from(document.querySelectorAll('body *'), element => getComputedStyle(element).visibility === 'visible'
  && element.getBoundingClientRect().width && !element.firstElementChild ? element.textContent : '').join(' ')`;

/** @returns {Promise<import('../steps.js').Driver>} */
export async function start() {
  const flags = [...FLAGS, `--user-data-dir=${scratchFolder()}`, ...(process.getuid?.() === 0 ? ['--no-sandbox'] : [])];
  const chrome = spawn(CHROME, flags, { stdio: ['ignore', 'ignore', 'ignore', 'pipe', 'pipe'] });
  const heard = new EventEmitter().setMaxListeners(0);
  let unfinished = '';
  chrome.stdio[4].setEncoding('utf8').on('data', (/** @type {string} */ chunk) => {
    const texts = (unfinished + chunk).split('\0');
    unfinished = texts.pop() ?? '';
    for (const { id, sessionId, method, result } of texts.map(text => JSON.parse(text)))
      heard.emit(id ?? `${sessionId} ${method}`, result);
  });
  let lastId = 0;
  /** @type {(method: string, params?: object, sessionId?: string) => Promise<any>} */
  const command = async (method, params, sessionId) => {
    chrome.stdio[3].write(`${JSON.stringify({ id: ++lastId, method, params, sessionId })}\0`);
    return (await once(heard, String(lastId)))[0];
  };

  const open = async () => {
    const { browserContextId } = await command('Target.createBrowserContext');
    const { targetId } = await command('Target.createTarget', {
      browserContextId,
      url: 'about:blank',
      width: 1280,
      height: 720,
    });
    const { sessionId } = await command('Target.attachToTarget', { targetId, flatten: true });
    await command('Page.enable', {}, sessionId);
    const js = async (/** @type {string} */ expression) =>
      (await command('Runtime.evaluate', { expression }, sessionId)).result.value;
    /** @type {(selector: string, body: string) => Promise<any>} */
    const on = (selector, body) => js(`(element => ${body})(document.querySelector(${JSON.stringify(selector)}))`);
    const loading = (/** @type {() => Promise<unknown>} */ cause) =>
      Promise.all([once(heard, `${sessionId} Page.loadEventFired`), cause()]);
    const click = async (/** @type {string} */ selector) => {
      const { x, y, width, height } = JSON.parse(await on(selector, 'JSON.stringify(element.getBoundingClientRect())'));
      const press = { x: x + width / 2, y: y + height / 2, button: 'left', clickCount: 1 };
      await Promise.all(
        ['mousePressed', 'mouseReleased'].map(type =>
          command('Input.dispatchMouseEvent', { type, ...press }, sessionId),
        ),
      );
    };
    return {
      go: url => loading(() => command('Page.navigate', { url }, sessionId)),
      click,
      submit: selector => loading(() => click(selector)),
      fill: (selector, text) =>
        on(selector, 'element.focus() ?? element.select()').then(() =>
          command('Input.insertText', { text }, sessionId),
        ),
      select: (selector, value) => on(selector, `element.value = ${JSON.stringify(value)}`),
      text: selector => on(selector, 'element.innerText'),
      js,
      screenshot: async () =>
        Buffer.from(
          (await command('Page.captureScreenshot', { format: 'jpeg', quality: 80, optimizeForSpeed: true }, sessionId))
            .data,
          'base64',
        ),
      look: () => js(WALK),
      close: () => command('Target.disposeBrowserContext', { browserContextId }),
    };
  };
  return { open, pid: process.pid, stop: () => Promise.all([once(chrome, 'exit'), chrome.stdio[3].end()]) };
}
