// Times the same steps through browserd's gRPC and through Playwright, on one Chrome build, and prints a table.
// Usage: node benches/beside_playwright.js PATH/TO/browserd
import { execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import fs from 'node:fs';
import http from 'node:http';
import os from 'node:os';
import { setTimeout as pause } from 'node:timers/promises';
import { fileURLToPath } from 'node:url';
import { promisify } from 'node:util';

import grpc from '@grpc/grpc-js';
import protoLoader from '@grpc/proto-loader';
import { chromium } from 'playwright-core';

/**
 * @typedef {Record<string, (...words: string[]) => Promise<any>>} Page
 * @typedef {{open: () => Promise<Page>, stop: () => unknown}} Driver
 */

const ROUNDS = 3;
const root = fileURLToPath(new URL('..', import.meta.url));
const [browserd] = process.argv.slice(2);
const chrome = /found (.*)/.exec(execFileSync(browserd, ['doctor'], { encoding: 'utf8' }))?.[1] ?? '';

const site = http.createServer((request, response) => {
  const page = request.url?.startsWith('/done.html') ? 'done' : 'form';
  response.writeHead(200, { 'content-type': 'text/html' }).end(fs.readFileSync(`${root}clients/pages/${page}.html`));
}).listen(0, '127.0.0.1');
await once(site, 'listening');
const [form, otherOrigin] = ['127.0.0.1', 'localhost'].map(host => `http://${host}:${site.address().port}/form.html`);

/** @returns {Promise<Driver>} */
async function startBrowserd() {
  const folder = fs.mkdtempSync(`${os.tmpdir()}/bench`);
  const daemon = spawn(browserd, ['serve', '--port', '0', '--data-dir', folder], { stdio: ['ignore', 'pipe', 'ignore'] });
  const address = /on (\S+)/.exec(await once(daemon.stdout, 'data'))?.[1];
  const api = grpc.loadPackageDefinition(protoLoader.loadSync('browserd/v1/flow.proto', { includeDirs: [`${root}proto`] })).browserd.v1;
  const rpc = Object.fromEntries(Object.values(api).filter(Service => Service.service).flatMap(Service => {
    const stub = new Service(address, grpc.credentials.createInsecure());
    return Object.keys(Service.service).map(name => [name, promisify(stub[name].bind(stub))]);
  }));
  const open = async () => {
    const sessionId = (await rpc.CreateSession({})).session.id;
    const click = (/** @type {string} */ selector) => rpc.Click({ sessionId, selector });
    return {
      go: url => rpc.Navigate({ sessionId, url }),
      click,
      submit: click,
      fill: (selector, text) => rpc.Fill({ sessionId, selector, text }),
      select: (selector, value) => rpc.Select({ sessionId, selector, value }),
      text: async selector => (await rpc.GetText({ sessionId, selector })).value.stringValue,
      js: script => rpc.ExecuteJs({ sessionId, script }),
      save: async () => (await rpc.SaveState({ sessionId, snapshotName: 'bench' })).contents.origins,
      close: () => rpc.CloseSession({ sessionId }),
    };
  };
  return { open, stop: () => daemon.kill() && once(daemon, 'exit').then(() => fs.rmSync(folder, { recursive: true })) };
}

/** @returns {Promise<Driver>} */
async function startPlaywright() {
  const browser = await chromium.launch({ executablePath: chrome, args: ['--disable-gpu'] });
  const open = async () => {
    const context = await browser.newContext();
    const page = await context.newPage();
    return {
      go: url => page.goto(url),
      click: selector => page.click(selector),
      submit: selector => page.click(selector).then(() => page.waitForLoadState()),
      fill: (selector, text) => page.fill(selector, text),
      select: (selector, value) => page.selectOption(selector, value),
      text: selector => page.innerText(selector),
      js: script => page.evaluate(script),
      save: async () => (await context.storageState({ indexedDB: true })).origins.length,
      close: () => context.close(),
    };
  };
  return { open, stop: () => browser.close() };
}

/** @param {number[]} numbers */
const median = numbers => numbers.toSorted((a, b) => a - b)[numbers.length >> 1];

/**
 * The median time of `work` in milliseconds.
 * @param {number} runs
 * @param {() => Promise<unknown>} work
 * @param {() => Promise<unknown>} [prepare] Runs untimed before each.
 */
async function time(runs, work, prepare) {
  const times = [];
  for (let run = 0; run < runs; run++) {
    await prepare?.();
    const began = performance.now();
    await work();
    times.push(performance.now() - began);
  }
  return median(times);
}

/**
 * @param {unknown} actual
 * @param {unknown} expected
 */
function check(actual, expected) {
  if (actual !== expected) throw new Error(`got ${actual}, expected ${expected}`);
}

/** @param {Page} page */
async function journey(page) {
  await page.go(form);
  for (const [field, text] of [['#name', 'Ada'], ['#email', 'ada@example.com'], ['#city', 'Berlin']]) await page.fill(field, text);
  await page.select('#country', 'US');
  await page.click('#terms');
  await page.submit('#submit');
  check(await page.text('#summary'), 'Ada|ada@example.com|Berlin|US|on');
}

/** @param {Driver} driver */
async function measure({ open }) {
  let page = await open();
  const signIn = async () => {
    for (const url of [otherOrigin, form]) await page.go(url).then(() => page.js('localStorage.token = document.cookie = "id=1"'));
  };
  return {
    'new session, ready for a script': await time(9, async () => (page = await open()).js('1'), () => page.close().then(() => pause(300))),
    'navigate': await time(21, () => page.go(form)),
    'click': await time(41, () => page.click('#count')).then(async ms => check(await page.text('#clicks'), '41') ?? ms),
    'fill': await time(41, () => page.fill('#email', 'ada@example.com')),
    'get text': await time(101, () => page.text('h1')),
    'run a script': await time(101, () => page.js('1 + 1')),
    'journey: load, 3 fills, select, 2 clicks, load, read': await time(11, () => journey(page)),
    'save a two-origin login': await time(9, async () => check(await page.save(), 2), signIn),
  };
}

const rounds = { browserd: [], playwright: [] };
for (let round = 0; round < ROUNDS; round++) {
  for (const [name, start] of Object.entries({ browserd: startBrowserd, playwright: startPlaywright })) {
    const driver = await start();
    rounds[name].push(await measure(driver).finally(driver.stop));
  }
}
console.log('| Median, ms | browserd | Playwright | Ratio |\n|---|---|---|---|');
for (const step of Object.keys(rounds.browserd[0])) {
  const [ours, theirs] = Object.values(rounds).map(results => median(results.map(result => result[step])));
  console.log(`| ${step} | ${ours.toFixed(1)} | ${theirs.toFixed(1)} | ${(theirs / ours).toFixed(1)}× |`);
}
site.close();
