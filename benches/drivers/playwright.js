import { chromium } from 'playwright-core';

import { CHROME } from '../measuring.js';

export const launch = () => chromium.launch({ executablePath: CHROME, args: ['--disable-gpu'] });

export const start = async () => drive(await launch());

/**
 * @param {Awaited<ReturnType<typeof launch>>} browser
 * @returns {import('../steps.js').Driver}
 */
export function drive(browser) {
  const open = async () => {
    const context = await browser.newContext();
    const page = await context.newPage();
    return {
      go: url => page.goto(url),
      click: selector => page.click(selector),
      submit: selector => page.click(selector).then(() => page.waitForLoadState()),
      fill: (selector, text) => page.fill(selector, text),
      select: (selector, value) => page.selectOption(selector, value),
      pick: (selector, name) => page.click(selector).then(() => page.getByRole('option', { name }).click()),
      clickAndLook: selector => page.click(selector).then(() => page.ariaSnapshot({ mode: 'ai' })),
      text: selector => page.innerText(selector),
      js: script => page.evaluate(script),
      screenshot: () => page.screenshot({ type: 'jpeg', quality: 80 }),
      look: () => page.ariaSnapshot({ mode: 'ai' }),
      save: async () => (await context.storageState({ indexedDB: true })).origins.length,
      close: () => context.close(),
    };
  };
  return { open, pid: process.pid, stop: () => browser.close() };
}
