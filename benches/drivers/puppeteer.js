import puppeteer from 'puppeteer-core';

import { CHROME } from '../measuring.js';

/** @returns {Promise<import('../steps.js').Driver>} */
export async function start() {
  const args = ['--disable-gpu', ...(process.getuid?.() === 0 ? ['--no-sandbox'] : [])];
  const browser = await puppeteer.launch({
    executablePath: CHROME,
    headless: 'shell',
    pipe: true,
    args,
    defaultViewport: { width: 1280, height: 720 },
  });
  const open = async () => {
    const context = await browser.createBrowserContext();
    const page = await context.newPage();
    const click = (/** @type {string} */ selector) => page.locator(selector).click();
    return {
      go: url => page.goto(url),
      click,
      submit: selector => Promise.all([page.waitForNavigation(), click(selector)]),
      fill: (selector, text) => page.locator(selector).fill(text),
      select: (selector, value) => page.select(selector, value),
      text: selector => page.$eval(selector, element => element.innerText),
      js: script => page.evaluate(script),
      screenshot: () => page.screenshot({ type: 'jpeg', quality: 80 }),
      look: async () => JSON.stringify(await page.accessibility.snapshot()),
      close: () => context.close(),
    };
  };
  return { open, pid: process.pid, stop: () => browser.close() };
}
