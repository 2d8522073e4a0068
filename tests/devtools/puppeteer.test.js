import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { test } from 'node:test';

import puppeteer from 'puppeteer-core';

import { fileWith, folder, other, site, startDaemon } from './harness.js';

const daemon = await startDaemon();
const guarded = await startDaemon({ token: 'a-token-for-the-tests' });

async function connect(t, settings, at = daemon) {
  const session = await at.session(t, settings);
  const browser = await puppeteer.connect({ browserWSEndpoint: session.cdp_url });
  t.after(() => browser.disconnect());
  return { session, browser, page: (await browser.pages())[0] };
}

const next = (emitter, event) => new Promise(resolve => emitter.once(event, resolve));
const heading = page => page.$eval('h1', element => element.textContent);

test('the default context has the tabs of the session and of no other', async t => {
  const [session, neighbour] = [await daemon.session(t), await daemon.session(t)];
  await neighbour.act('navigate', { url: `${site}/worker` });
  await session.act('navigate', { url: site });
  // A recording has a hidden tab for as long as it runs.
  await session.act('start_recording');
  const browser = await puppeteer.connect({ browserWSEndpoint: session.cdp_url });
  await neighbour.act('new_tab', { url: other });
  assert.equal(browser.browserContexts().length, 1);
  const targets = browser.targets().map(target => `${target.type()} ${target.url()}`);
  assert.deepEqual(targets.sort(), ['browser ', `page ${site}/`, `tab ${site}/`]);
  const root = await browser.target().createCDPSession();
  assert.equal((await root.send('Target.getTargets')).targetInfos.length, 1);
  await browser.close();
  assert.equal((await neighbour.act('list_tabs')).tabs.length, 2);
  assert.equal((await session.act('get_text', { selector: 'h1' })).value, 'Home');
});

test('a login is shared with browserd in both directions, and not with a context of its own', async t => {
  const { session, browser, page } = await connect(t);
  await page.goto(`${site}/login`);
  await page.type('[name=user]', 'ada');
  await Promise.all([page.waitForNavigation(), page.click('button')]);
  assert.equal((await session.act('get_text', { selector: 'h1' })).value, 'ada');
  await session.act('navigate', { url: `${site}/enter?user=bob` });
  assert.deepEqual(
    (await browser.cookies()).map(({ value }) => value),
    ['bob'],
  );
  const context = await browser.createBrowserContext();
  const own = await context.newPage();
  await own.goto(`${site}/me`);
  assert.equal(await heading(own), 'nobody');
  await context.setCookie({ name: 'user', value: 'eve', domain: 'localhost' });
  await Promise.all([own.reload(), page.reload()]);
  assert.deepEqual([await heading(own), await heading(page)], ['eve', 'bob']);
  await context.close();
  assert.equal((await browser.pages()).length, 1);
});

test('a new session ends with its connection', async () => {
  const browserWSEndpoint = `ws://${guarded.address}/cdp?session_id=short&locale=de-DE`;
  const browser = await puppeteer.connect({ browserWSEndpoint, headers: guarded.headers });
  assert.equal(await (await browser.newPage()).evaluate('navigator.language'), 'de-DE');
  await browser.close();
  assert.equal((await guarded.request('/api/sessions/short')).status, 404);
});

test('interception, popups, cross-site frames and dialogs work', async t => {
  const { page } = await connect(t);
  await page.setRequestInterception(true);
  page.on('request', request =>
    request.url().endsWith('/mock') ? request.respond({ body: 'mocked' }) : request.continue(),
  );
  await page.goto(site);
  assert.equal(await page.evaluate(`fetch('/mock').then(reply => reply.text())`), 'mocked');
  page.on('dialog', dialog => dialog.accept('Ada'));
  await page.click('#ask');
  assert.equal(await page.evaluate('ask.textContent'), 'Ada');
  for (const opener of ['#open', '#tab']) {
    const [popup] = await Promise.all([next(page, 'popup'), page.click(opener)]);
    await popup.waitForSelector('h1');
    assert.equal(await heading(popup), 'First');
    await popup.close();
  }
  await page.goto(`${site}/frames`);
  const frame = await page.waitForFrame(`${other}/`);
  await frame.locator('#a').fill('inside');
  assert.equal(await frame.evaluate('a.value'), 'inside');
});

test('a dialog that the client leaves open is told of, and dismissed when the client goes', async t => {
  const { session, browser, page } = await connect(t);
  await page.goto(site);
  await Promise.all([next(page, 'dialog'), page.evaluate('setTimeout(() => (document.title = confirm("Sure?")))')]);
  await assert.rejects(session.act('get_text', { selector: 'h1', timeout_ms: 1000 }), /dialog \(confirm\)/);
  await browser.disconnect();
  await session.act('wait_for', { script: 'document.title === "false"' });
});

test('without tokens the paths of the client are honoured', async t => {
  const { browser, page } = await connect(t);
  await page.goto(site);
  await (await page.$('#file')).uploadFile(fileWith('note.txt', 'hello'));
  assert.equal(await page.evaluate('file.files[0].text()'), 'hello');
  const [downloadPath, cdp] = [path.join(folder, 'downloads'), await page.createCDPSession()];
  await cdp.send('Page.enable');
  await cdp.send('Page.setDownloadBehavior', { behavior: 'allow', downloadPath });
  const done = new Promise(resolve =>
    cdp.on('Page.downloadProgress', ({ state }) => state === 'completed' && resolve()),
  );
  await Promise.all([done, page.click('#get')]);
  assert.deepEqual(fs.readdirSync(downloadPath), ['report.csv']);
  assert.equal(fs.readFileSync(path.join(downloadPath, 'report.csv'), 'utf8'), 'a,b');
  await assert.rejects((await browser.newPage()).goto(`file://${folder}/note.txt`), /HOST_NOT_ALLOWED/);
});

test('with tokens no path is', async t => {
  const { page } = await connect(t, {}, guarded);
  await page.goto(site);
  await assert.rejects((await page.$('#file')).uploadFile(fileWith('note.txt', 'hello')), /takes no path/);
  assert.equal(await page.evaluate('file.files.length'), 0);
});

test('tracing works in a dedicated browser', async t => {
  const { page } = await connect(t, { dedicated_browser: true });
  await page.tracing.start();
  await page.goto(site);
  assert.match(Buffer.from(await page.tracing.stop()).toString(), /ParseHTML/);
});
