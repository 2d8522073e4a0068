// browserd alone: how its cost grows with sessions and with a page's size.
import { setTimeout as pause } from 'node:timers/promises';

import { start } from './drivers/browserd.js';
import { check, familyOf, median, memoryOf, milliseconds, percentile, time } from './measuring.js';
import { LAST_LINK } from './site.js';

/** @typedef {import('./steps.js').Page} Page */

const SESSION_COUNTS = [1, 8, 32, 64];
const LOAD_MS = 4000;

/** @type {Record<string, (site: string) => Promise<object>>} */
const PARTS = { sessions, sizes, others };

/**
 * @param {string} part
 * @param {string} site
 */
export const measure = (part, site) => PARTS[part](site);

/** @param {string} site */
async function sessions(site) {
  const { open, pid, stop } = await start();
  const memory = () => familyOf(pid).reduce((sum, member) => sum + memoryOf(member), 0);
  /** @type {Page[]} */
  const pages = [];
  const rows = [];
  for (const count of SESSION_COUNTS) {
    while (pages.length < count) await open().then(page => pages.push(page) && page.go(`${site}/form.html`));
    const [began, times] = [performance.now(), /** @type {number[]} */ ([])];
    await Promise.all(
      pages.map(async page => {
        const before = Number(await page.text('#clicks'));
        for (let clicks = 1; performance.now() - began < LOAD_MS; clicks++) {
          times.push(await milliseconds(() => page.click('#count')));
          times.push(await milliseconds(() => page.fill('#name', `Ada ${clicks}`)));
          times.push(await milliseconds(async () => check(Number(await page.text('#clicks')), before + clicks)));
        }
      }),
    );
    const throughput = (1000 * times.length) / (performance.now() - began);
    rows.push({
      count,
      throughput,
      p50: median(times),
      p99: percentile(times, 0.99),
      memory: memory(),
      own: memoryOf(pid),
    });
  }
  await stop();
  return { rows };
}

/** @param {string} site */
async function sizes(site) {
  const { open, stop } = await start();
  const page = await open();
  const columns = [];
  let changes = 0;
  const change = () => page.js(`document.querySelector('h1').innerHTML = '<b>Draft ${++changes}</b>'`);
  const lookAtChange = async () => check(await page.look('viewport'), new RegExp(`Draft ${changes}\\b[^]*Part 1:`));
  const hitTest = async () => check(await page.js('document.elementFromPoint(1, 1).tagName'), 'HTML');
  for (const path of ['article', 'article-10']) {
    columns.push({
      navigate: await time(3, () => page.go(`${site}/${path}`)),
      'click, by CSS': await time(9, () => page.click('h1')),
      'click, by text': await time(5, () => page.click('text=Part 1:')),
      'look at the viewport, after a small change': await time(9, lookAtChange, change),
      'the same once Chrome has drawn the change': await time(9, lookAtChange, () => change().then(() => pause(150))),
      'one hit test by a script, after such a change': await time(9, hitTest, change),
      'look at the whole page': await time(3, async () => check(await page.look(), LAST_LINK)),
    });
  }
  await stop();
  return { columns };
}

/** @param {string} site */
async function others(site) {
  let driver = await start();
  const firstPage = await time(
    5,
    async () => (await (driver = await start()).open()).go(`${site}/form.html`),
    async () => driver.stop(),
  );
  const page = await driver.open();

  // Each stretch is longer than the pause between two captures.
  await page.go(`${site}/storing`);
  const clicks = { plain: /** @type {number[]} */ ([]), stores: /** @type {number[]} */ ([]) };
  for (let stretch = 0; stretch < 4; stretch++) {
    for (const [button, times] of Object.entries(clicks)) {
      await pause(600);
      for (const began = performance.now(); performance.now() - began < 1500;)
        times.push(await milliseconds(() => page.click(`#${button}`)));
    }
  }
  check(Number(await page.text('#out')), clicks.plain.length + clicks.stores.length);
  const [uncaptured, captured] = Object.values(clicks).map(times => ({
    p50: median(times),
    p99: percentile(times, 0.99),
  }));

  await page.go(`${site}/animated`);
  const frames = new Set();
  const screen = page
    .watch()
    .on('error', () => {})
    .on('data', frame => frame.width === 1280 && frames.add(frame.image.toString('latin1')));
  await pause(LOAD_MS);
  screen.cancel();
  await driver.stop();
  return { firstPage, uncaptured, captured, framesASecond: (1000 * frames.size) / LOAD_MS };
}
