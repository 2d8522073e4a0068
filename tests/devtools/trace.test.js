// A trace of ours in Playwright's own reader and viewer.
import assert from 'node:assert/strict';
import { execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import readline from 'node:readline';
import { before, test } from 'node:test';
import { fileURLToPath } from 'node:url';

import { chromium } from 'playwright-core';

import { fileWith, folder, site, startDaemon } from './harness.js';

const CLI = fileURLToPath(new URL('node_modules/playwright-core/cli.js', import.meta.url));
const daemon = await startDaemon();
const read = (...args) => execFileSync(process.execPath, [CLI, 'trace', ...args], { cwd: folder, encoding: 'utf8' });
let zip;

before(async () => {
  const session = daemon.drive(await daemon.call('/api/sessions', {}));
  await session.act('navigate', { url: `${site}/styled` });
  await session.act('start_trace');
  await session.act('fill', { selector: 'label=Name', text: 'Ada' });
  await session.act('click', { selector: 'text=Greet', settle: true });
  await assert.rejects(session.act('batch', { steps: [{ action: 'click', selector: 'text=Nothing', timeout_ms: 300 }] }));
  zip = fileWith('trace.zip', Buffer.from((await session.act('stop_trace')).trace, 'base64'));
});

test('the reader lists the actions, the error, the requests and the console, and has a picture', () => {
  read('open', zip);
  assert.match(read('actions'), /fill label=Name[^]*click text=Greet[^]*batch[^]*click text=Nothing/);
  assert.match(read('action', '2'), /clicked button "Greet"/);
  assert.match(read('errors'), /ELEMENT_NOT_FOUND.*nothing matches/);
  assert.match(read('requests'), /GET\s+200\s+me/);
  assert.match(read('console'), /greeted Ada/);
  assert.match(read('screenshot', '2', '--output', 'shot.jpeg'), /shot\.jpeg/);
});

test('the viewer draws the page before and after an action, with its styles, shadow roots and frames', async t => {
  const viewer = spawn(process.execPath, [CLI, 'show-trace', '--host=127.0.0.1', '--port=0', zip], {
    env: { ...process.env, BROWSER: 'none' },
    stdio: ['ignore', 'pipe', 'inherit'],
  });
  t.after(() => viewer.kill() && once(viewer, 'exit'));
  let url;
  for await (const line of readline.createInterface(viewer.stdout)) if ((url = /http:\S+/.exec(line)?.[0])) break;
  const browser = await chromium.connectOverCDP(`ws://${daemon.address}/cdp`);
  t.after(() => browser.close());
  const page = browser.contexts()[0].pages()[0];
  await page.goto(url);
  await page.getByText('click text=Greet').click();
  const snapshot = page.frameLocator('iframe.snapshot-visible');
  const style = (locator, name) => locator.evaluate((element, name) => getComputedStyle(element)[name], name);

  await page.getByRole('tab', { name: 'After' }).click();
  await snapshot.getByText('Hello, Ada').waitFor();
  await page.getByRole('tab', { name: 'Before' }).click();
  await snapshot.getByText('Nobody yet').waitFor();
  assert.equal(await snapshot.getByLabel('Name').inputValue(), 'Ada');
  assert.equal(await style(snapshot.getByRole('button'), 'outlineStyle'), 'solid');
  assert.equal(await style(snapshot.locator('h1'), 'color'), 'rgb(1, 2, 3)');
  assert.equal(await style(snapshot.getByText('In the shadow'), 'color'), 'rgb(4, 5, 6)');
  await snapshot.frameLocator('iframe').getByText('First').waitFor();
});
