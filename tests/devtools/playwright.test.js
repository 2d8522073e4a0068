import assert from 'node:assert/strict';
import fs from 'node:fs';
import { test } from 'node:test';

import { chromium } from 'playwright-core';

import { fileWith, other, site, startDaemon } from './harness.js';

const daemon = await startDaemon();
const guarded = await startDaemon({ token: 'a-token-for-the-tests', args: ['--max-sessions=2'] });

async function connect(t, settings, at = daemon) {
  const session = await at.session(t, settings);
  const browser = await chromium.connectOverCDP(session.cdp_url);
  t.after(() => browser.close());
  const [context] = browser.contexts();
  return { session, browser, context, page: context.pages()[0] };
}

async function signIn(page, user) {
  await page.goto(`${site}/login`);
  await page.fill('[name=user]', user);
  await page.click('button');
  await page.waitForURL('**/me');
}

test('the default context has the tabs of the session and of no other', async t => {
  const [session, neighbour] = [await daemon.session(t), await daemon.session(t)];
  await neighbour.act('navigate', { url: `${site}/frames` });
  await session.act('navigate', { url: site });
  await session.act('new_tab', { url: `${site}/first` });
  const browser = await chromium.connectOverCDP(`http://${daemon.address}/sessions/${session.id}/cdp`);
  const urls = browser.contexts().map(context => context.pages().map(page => page.url()));
  assert.deepEqual(urls[0].sort(), [`${site}/`, `${site}/first`]);
  assert.equal(urls.length, 1);
  await browser.close();
  assert.equal((await session.act('list_tabs')).tabs.length, 2);
});

test('a login made with Playwright is read, saved and forked through browserd', async t => {
  const { session, context, page } = await connect(t);
  await page.goto(other);
  await page.evaluate(() => (localStorage.left = 'behind'));
  await signIn(page, 'ada');
  const pages = [];
  context.on('page', opened => pages.push(opened));
  assert.match((await session.act('look')).text, /ada/);
  await session.act('save_state', { snapshot_name: 'ada' });
  const [copy] = (await session.act('fork_session')).sessions;
  assert.equal((await daemon.drive(copy).act('get_text', { selector: 'h1' })).value, 'ada');
  assert.deepEqual(pages, [], 'the tab in which the closed origin was read stays hidden');

  const restored = await chromium.connectOverCDP(`ws://${daemon.address}/cdp?snapshot_name=ada&session_id=restored`);
  const fresh = await restored.contexts()[0].newPage();
  await fresh.goto(`${site}/me`);
  assert.equal(await fresh.innerText('h1'), 'ada');
  await fresh.goto(other);
  assert.equal(await fresh.evaluate(() => localStorage.left), 'behind');
  await restored.close();
  assert.equal((await daemon.request('/api/sessions/restored')).status, 404);
});

test('Playwright sees what browserd does, and its tabs are those of the session', async t => {
  const { session, context, page } = await connect(t);
  await session.act('navigate', { url: `${site}/enter?user=bob` });
  assert.equal(await page.innerText('h1'), 'bob');
  assert.equal((await context.cookies())[0].value, 'bob');
  const [opened] = await Promise.all([context.waitForEvent('page'), session.act('new_tab', { url: site })]);
  await opened.fill('#a', 'typed');
  assert.equal((await session.act('get_value', { selector: '#a' })).value, 'typed');
  await page.bringToFront();
  assert.equal((await session.act('get_text', { selector: 'h1' })).value, 'bob');
});

test('a popup has the init scripts and the routes before its first script', async t => {
  const { context, page } = await connect(t);
  await context.addInitScript('window.early = "early"');
  await page.goto(site);
  for (const isRouted of [false, true]) {
    if (isRouted)
      await context.route('**/first', route =>
        route.fulfill({ body: '<title>routed</title>', contentType: 'text/html' }),
      );
    for (const opener of ['#open', '#tab']) {
      const [popup] = await Promise.all([page.waitForEvent('popup'), page.click(opener)]);
      await popup.waitForLoadState();
      assert.equal(await popup.title(), isRouted ? 'routed' : 'early');
      await popup.close();
    }
  }
});

test('routes of both kinds hold together', async t => {
  const { session, page } = await connect(t);
  await session.act('add_route', { url: '**/ours', body: 'ours' });
  await page.route('**/theirs', route => route.fulfill({ body: 'theirs' }));
  await page.goto(site);
  const bodies = await page.evaluate(() =>
    Promise.all(['/ours', '/theirs'].map(async url => (await fetch(url)).text())),
  );
  assert.deepEqual(bodies, ['ours', 'theirs']);
});

test('a cross-site frame and workers can be driven', async t => {
  const { context, page } = await connect(t);
  await page.goto(`${site}/frames`);
  await page.frameLocator('iframe').locator('#a').fill('inside');
  assert.equal(await page.frames()[1].inputValue('#a'), 'inside');
  const started = [context.waitForEvent('serviceworker'), page.waitForEvent('worker')];
  await page.goto(`${site}/worker`);
  for (const worker of await Promise.all(started)) assert.match(await worker.evaluate('location.href'), /service\.js$/);
});

test('the client answers the dialogs, and browserd does again once it has left', async t => {
  const { session, browser, page } = await connect(t);
  await page.goto(site);
  page.on('dialog', dialog => dialog.accept('Ada'));
  await page.click('#ask');
  assert.equal(await page.innerText('#ask'), 'Ada');
  const { receipt } = await session.act('click', { selector: '#ask' });
  assert.deepEqual(receipt.dialogs, [{ type: 'prompt', text: 'Name?', accepted: true }]);
  await browser.close();
  await session.act('click', { selector: '#ask', dialog_text: 'Bob' });
  assert.equal((await session.act('get_text', { selector: '#ask' })).value, 'Bob');
});

test('files go up and come down, and browserd has the downloads too', async t => {
  const { session, browser, page } = await connect(t);
  await page.goto(site);
  const [chooser] = await Promise.all([page.waitForEvent('filechooser'), page.click('#file')]);
  await chooser.setFiles(fileWith('note.txt', 'hello'));
  assert.equal(await page.evaluate('file.files[0].text()'), 'hello');
  for (const link of ['#get', '#away']) {
    const [download] = await Promise.all([page.waitForEvent('download'), page.click(link)]);
    assert.equal(download.suggestedFilename(), 'report.csv');
    assert.equal(fs.readFileSync(await download.path(), 'utf8'), 'a,b');
  }
  await browser.close();
  await session.act('click', { selector: '#get', wait_for_download: true });
  const { downloads } = await session.act('list_downloads');
  assert.deepEqual(
    downloads.map(({ state }) => state),
    Array(3).fill('completed'),
  );
});

test('copying and pasting goes through the clipboard of the session', async t => {
  const [{ session, page }, neighbour] = [await connect(t), await connect(t)];
  await page.goto(site);
  await page.fill('#a', 'copied');
  await page.press('#a', 'Control+a');
  await page.press('#a', 'Control+c');
  await page.press('#b', 'Control+v');
  assert.equal(await page.inputValue('#b'), 'copied');
  assert.equal((await session.act('get_clipboard')).value, 'copied');
  await page.press('#b', 'Control+a');
  const scriptless = await neighbour.browser.newPage({ javaScriptEnabled: false });
  for (const another of [neighbour.page, scriptless]) {
    await another.goto(site);
    await another.press('#b', 'Control+v');
    await another.click('#b', { button: 'middle' });
    assert.equal(await another.inputValue('#b'), '');
  }
});

test('a context of its own has its own settings and cookies, and ends with the connection', async t => {
  const { session, browser, page } = await connect(t, { locale: 'fr-FR' }, guarded);
  await signIn(page, 'ada');
  const settings = {
    locale: 'de-DE',
    timezoneId: 'Asia/Tokyo',
    colorScheme: 'dark',
    viewport: { width: 500, height: 400 },
  };
  const own = await (await browser.newContext(settings)).newPage();
  for (const origin of [other, site]) {
    await own.goto(`${origin}/me`);
    const seen = `[navigator.language, Intl.DateTimeFormat().resolvedOptions().timeZone, innerWidth,
      matchMedia('(prefers-color-scheme: dark)').matches]`;
    assert.deepEqual(await own.evaluate(seen), ['de-DE', 'Asia/Tokyo', 500, true]);
  }
  assert.equal(await own.innerText('h1'), 'nobody');
  assert.equal((await session.act('list_tabs')).tabs.length, 1);
  await assert.rejects(browser.newContext(), /POOL_EXHAUSTED/);
  await own.context().close();
  await browser.newContext();
  await browser.close();
  await guarded.session(t);
});

test('with tokens a download goes to ReadDownload, and to no path that the client names', async t => {
  const { session, browser, page } = await connect(t, {}, guarded);
  for (const each of [page, await browser.newPage()]) {
    await each.goto(site);
    const [download] = await Promise.all([each.waitForEvent('download'), each.click('#get')]);
    assert.equal(await download.failure(), null);
    assert.equal(fs.existsSync(await download.path()), false);
    await each.setInputFiles('#file', { name: 'note.txt', mimeType: 'text/plain', buffer: Buffer.from('hello') });
    assert.equal(await each.evaluate('file.files[0].text()'), 'hello');
  }
  const { downloads } = await session.act('list_downloads');
  const read = async ({ id }) => (await guarded.request(`/sessions/${session.id}/downloads/${id}`)).text();
  assert.deepEqual(await Promise.all(downloads.map(read)), ['a,b', 'a,b']);
});

test('the settings of the session hold again when the client has left', async t => {
  const settings = {
    viewport: { width: 700, height: 500, touch: true },
    color_scheme: 'dark',
    offline: true,
    permissions: ['midi'],
  };
  const { session, browser, context, page } = await connect(t, { ...settings, timezone: 'Asia/Tokyo' });
  await page.route('**/*', route => route.fulfill({ body: 'mocked' }));
  await page.goto(site);
  await page.setViewportSize({ width: 300, height: 200 });
  await context.grantPermissions(['geolocation']);
  await browser.close();
  const script = `Promise.all([innerWidth, navigator.maxTouchPoints > 0, matchMedia('(prefers-color-scheme: dark)').matches,
    navigator.onLine, document.hasFocus(), Intl.DateTimeFormat().resolvedOptions().timeZone,
    ...['midi', 'geolocation'].map(async name => (await navigator.permissions.query({ name })).state)])
    .then(seen => seen.join())`;
  const expected = '700,true,true,false,true,Asia/Tokyo,granted,prompt';
  await session.act('wait_for', { script: `${script}.then(seen => seen === '${expected}')` }).finally(async () => {
    assert.equal((await session.act('execute_js', { script })).value, expected);
  });
});

test('a screenshot, a PDF and half an emoji come through whole', async t => {
  const { page } = await connect(t);
  await page.goto(site);
  assert.equal((await page.screenshot({ fullPage: true })).toString('latin1', 1, 4), 'PNG');
  assert.equal((await page.pdf()).toString('latin1', 0, 4), '%PDF');
  assert.equal(await page.evaluate(text => text + '\udf89', '\ud83c'), '🎉');
  assert.equal(await page.evaluate(() => '\ud83c'), '\ud83c');
});

test('tracing works in a dedicated browser, and is refused elsewhere', async t => {
  await assert.rejects((await connect(t)).browser.startTracing(), /only in a session with dedicated_browser/);
  const { browser, page } = await connect(t, { dedicated_browser: true });
  await browser.startTracing(page);
  await page.goto(site);
  assert.ok(JSON.parse(await browser.stopTracing()).traceEvents.some(event => event.name === 'ParseHTML'));
});

test('input is refused while a person has control', async t => {
  const { session, page } = await connect(t);
  await page.goto(site);
  await session.act('update_session', { control: 'human' });
  await page.focus('#a');
  await assert.rejects(page.keyboard.type('no'), /CONTROL_PAUSED/);
  await assert.rejects(page.goto(other), /CONTROL_PAUSED/);
  assert.equal(await page.inputValue('#a'), '');
  await session.act('update_session', { control: 'agent' });
  await page.fill('#a', 'yes');
});
