// Real work: a React app through any driver, and many sessions at once.
import { setTimeout as pause } from 'node:timers/promises';

import { check, milliseconds, time } from './measuring.js';

const SESSIONS = 16;
const LOAD_MS = 4000;

/**
 * @param {import('./steps.js').Page} page
 * @param {string} site
 */
export async function task(page, site) {
  await page.go(`${site}/orders`);
  await page.fill('#customer', 'Ada');
  await page.fill('#amount', '12.50');
  await page.pick('#country', 'Brazil');
  await page.click('#add');
  await page.fill('#search', 'Ada');
  check(await page.text('#added'), /Added Ada, Brazil, 12\.50/);
}

/**
 * @param {string} name
 * @param {string} site
 */
export async function measure(name, site) {
  /** @type {import('./steps.js').Driver} */
  const { open, stop } = await (await import(`./drivers/${name}.js`)).start();
  const page = await open();
  /** @type {Record<string, number>} */
  const figures = { task: await time(7, () => task(page, site)) };
  for (const [figure, path] of Object.entries({ step: 'orders', restless: 'orders-restless', plain: 'form.html' })) {
    await page.go(`${site}/${path}`);
    await page.js('void setTimeout(() => {})');
    let clicks = 0;
    // A model takes its time between two steps, so none begins in time with the page's frames.
    const thinking = () => pause(40 + ((clicks * 7) % 17));
    const step = async () => check(await page.clickAndLook('#count'), new RegExp(`\\D${++clicks}(\\D|$)`));
    figures[figure] = await time(21, step, thinking);
  }
  await page.close();

  const pages = [];
  while (pages.length < SESSIONS) await open().then(next => pages.push(next) && next.go(`${site}/form.html`));
  const [until, counts] = [performance.now() + LOAD_MS, pages.map(() => 0)];
  const clicking = async (/** @type {import('./steps.js').Page} */ page, /** @type {number} */ index) => {
    for (; performance.now() < until; counts[index]++) await page.click('#count');
  };
  const took = await milliseconds(() => Promise.all(pages.map(clicking)));
  for (const [index, page] of pages.entries()) check(await page.text('#clicks'), `${counts[index]}`);
  figures.clicks = (1000 * counts.reduce((sum, count) => sum + count)) / took;
  await stop();
  return figures;
}
