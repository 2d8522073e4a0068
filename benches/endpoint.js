// Playwright through our DevTools endpoint, and on a Chrome of its own.
import { setTimeout as pause } from 'node:timers/promises';

import { chromium } from 'playwright-core';

import { startDaemon } from './drivers/browserd.js';
import { drive, launch } from './drivers/playwright.js';
import { check, time } from './measuring.js';
import { journey } from './steps.js';

/**
 * @param {string} name
 * @param {string} site
 */
export async function measure(name, site) {
  const daemon = name === 'browserd' ? await startDaemon() : null;
  const begin = daemon ? () => chromium.connectOverCDP(`ws://${daemon.address}/cdp`) : launch;
  let browser = await begin();
  const firstPage = await time(
    9,
    async () => {
      browser = await begin();
      const page = browser.contexts()[0]?.pages()[0] ?? (await browser.newPage());
      check(await page.evaluate('1'), 1);
    },
    () => browser.close().then(() => pause(300)),
  );
  const page = await drive(browser).open();
  const figures = { firstPage, journey: await time(21, () => journey(page, site)) };
  await browser.close();
  await daemon?.stop();
  return figures;
}
