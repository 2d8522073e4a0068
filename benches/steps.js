// The same steps through any driver, each result checked.
import { setTimeout as pause } from 'node:timers/promises';

import { check, memoryOf, milliseconds, time } from './measuring.js';
import { LAST_LINK } from './site.js';

/**
 * @typedef {Record<string, (...words: string[]) => any>} Page
 * @typedef {{open: () => Promise<Page>, pid: number, stop: () => unknown}} Driver `pid` is the driver's own process.
 */

const JPEG_START = 0xff;

/**
 * @param {Page} page
 * @param {string} site
 */
export async function journey(page, site) {
  await page.go(`${site}/form.html`);
  for (const [field, text] of [
    ['#name', 'Ada'],
    ['#email', 'ada@example.com'],
    ['#city', 'Berlin'],
  ])
    await page.fill(field, text);
  await page.select('#country', 'US');
  await page.click('#terms');
  await page.submit('#submit');
  check(await page.text('#summary'), /Ada\|ada@example\.com\|Berlin\|US\|on/);
}

/**
 * @param {string} name
 * @param {string} site
 */
export async function measure(name, site) {
  /** @type {Driver} */
  const { open, pid, stop } = await (await import(`./drivers/${name}.js`)).start();
  /** @type {Record<string, number>} */
  const figures = {};
  let page = await open();
  figures.session = await time(
    9,
    async () => check(await (page = await open()).js('1'), 1),
    () => page.close().then(() => pause(300)),
  );
  figures.navigate = await time(21, () => page.go(`${site}/form.html`));
  figures.click = await time(41, () => page.click('#count'));
  check(await page.text('#clicks'), '42');
  let fills = 0;
  figures.fill = await time(41, () => page.fill('#email', `ada${++fills}@example.com`));
  check(await page.js('email.value'), 'ada42@example.com');
  figures.text = await time(101, async () => check(await page.text('h1'), 'Sign up'));
  figures.script = await time(101, async () => check(await page.js('1 + 1'), 2));
  if (page.hop) figures.hop = await time(101, async () => check(await page.hop(), 'ready'));
  const shots = new Set();
  figures.screenshot = await time(
    15,
    async () => shots.add(await page.screenshot()),
    () => page.js('clicks.textContent++'),
  );
  check(new Set([...shots].filter(shot => shot[0] === JPEG_START).map(String)).size, 16);
  figures.journey = await time(11, () => journey(page, site));
  await page.go(`${site}/article`);
  figures.look = await time(5, async () => check(await page.look(), LAST_LINK));
  if (page.save)
    figures.save = await time(
      9,
      async () => check(await page.save(), 2),
      () => signIn(page, site),
    );

  const freshJourneys = async () => {
    for (let count = 0; count < 3; count++) await open().then(fresh => journey(fresh, site).then(fresh.close));
  };
  figures.fresh = 24_000 / (await milliseconds(() => Promise.all(Array.from({ length: 8 }, freshJourneys))));
  figures.memory = memoryOf(pid);
  await stop();
  return figures;
}

/**
 * @param {Page} page
 * @param {string} site
 */
async function signIn(page, site) {
  for (const origin of [site.replace('127.0.0.1', 'localhost'), site]) {
    await page.go(`${origin}/form.html`);
    await page.js('localStorage.token = document.cookie = "id=1"');
  }
}
