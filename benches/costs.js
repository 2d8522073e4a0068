// What browserd costs while nobody drives it, and what a viewer and a large upload cost.
import { execFileSync } from 'node:child_process';
import fs from 'node:fs';
import { setTimeout as pause } from 'node:timers/promises';

import { start, startDaemon } from './drivers/browserd.js';
import { check, cpuOf, familyOf, memoryOf, milliseconds, scratchFolder, time } from './measuring.js';

const SESSIONS = 16;
const SUSPENDED = 10_000;
/** Tabs have begun to rest by then. */
const QUIET_MS = 9000;
const MEASURED_MS = 10_000;
/** The first sessions fill the caches, so that the later ones show what each keeps. */
const DRIVEN = { early: 300, late: 700 };
const UPLOAD_BYTES = 50e6;

/** Copies the rows of the store's one session, which is much quicker than signing in so often. */
const COPY_SESSION = `
import sqlite3, sys
store = sqlite3.connect(sys.argv[1])
for table in ['sessions', 'captures', 'cookie_jars']:
    rows = store.execute(f'SELECT * FROM {table}')
    names, row = [column[0] for column in rows.description], rows.fetchone()
    copy = lambda number: [f'copy-{number}' if name in ('life', 'id') else value for name, value in zip(names, row)]
    store.executemany(f'INSERT INTO {table} VALUES ({",".join("?" * len(row))})', map(copy, range(1, int(sys.argv[2]))))
store.commit()`;

/** @type {Record<string, (site: string) => Promise<object>>} */
const PARTS = { idle, suspended, viewer, upload };

/**
 * @param {string} part
 * @param {string} site
 */
export const measure = (part, site) => PARTS[part](site);

/**
 * The share of one core that some processes take, in percent.
 * @param {number[]} pids
 */
async function cpuShare(pids) {
  const cpu = () => pids.reduce((sum, pid) => sum + cpuOf(pid), 0);
  const before = cpu();
  await pause(MEASURED_MS);
  return (100 * (cpu() - before)) / MEASURED_MS;
}

/** @param {string} site */
async function idle(site) {
  const { open, pid, stop } = await start();
  const pages = await Promise.all(Array.from({ length: SESSIONS }, open));
  /** @type {Record<string, number>} */
  const figures = {};
  for (const [figure, path] of Object.entries({ caret: 'form.html', spinner: 'spinner', animated: 'animated' })) {
    for (const page of pages) await page.go(`${site}/${path}`).then(() => figure === 'caret' && page.click('#name'));
    await pause(QUIET_MS);
    figures[figure] = await cpuShare(familyOf(pid));
  }
  await stop();
  return figures;
}

/** @param {string} site */
async function suspended(site) {
  const folder = scratchFolder();
  let daemon = await startDaemon(folder, ['--suspend-after', '1s']);
  /** @type {(path: string, body?: object) => Promise<any>} */
  const call = async (path, body) =>
    (await fetch(`http://${daemon.address}${path}`, body && { method: 'POST', body: JSON.stringify(body) })).json();
  /** @type {(id: string, script: string) => Promise<unknown>} */
  const js = async (id, script) => (await call(`/sessions/${id}/interact`, { action: 'execute_js', script })).value;
  /** @param {string} id */
  const signIn = async id => {
    await call('/api/sessions', { session_id: id });
    const steps = [
      { action: 'navigate', url: `${site}/form.html` },
      { action: 'fill', selector: '#name', text: 'Ada', look: true },
      { action: 'fill', selector: '#email', text: 'ada@example.com' },
      { action: 'click', selector: '#count' },
      { action: 'execute_js', script: `localStorage.token = 'x'.repeat(2000); document.cookie = 'id=1'` },
    ];
    // Our clients give each call an id, whose result the session remembers.
    for (const [number, step] of steps.entries())
      check((await call(`/sessions/${id}/interact`, { ...step, request_id: `call-${number}` })).success, true);
  };
  const allSuspended = async () => {
    for (let pool; (pool = await call('/api/pool')).ready + pool.busy > 0;) await pause(200);
  };
  await signIn('first');
  await allSuspended();
  await daemon.stop();
  const [store] = fs.readdirSync(folder).filter(name => /\.(db|sqlite3?)$/.test(name));
  execFileSync('python3', ['-c', COPY_SESSION, `${folder}/${store}`, `${SUSPENDED}`]);

  const startUp = await milliseconds(async () => (daemon = await startDaemon(folder, ['--suspend-after', '1s'])));
  check((await call('/api/pool')).suspended, SUSPENDED);
  const list = await time(9, async () => check((await call('/api/sessions?page_size=100')).sessions.length, 100));
  let woken = 0;
  const wake = await time(
    9,
    async () => check(await js(`copy-${++woken}`, 'document.cookie'), 'id=1'),
    () => pause(400),
  );
  const coldLoad = await time(
    9,
    async () => {
      await call('/api/sessions', { session_id: `new-${++woken}` });
      await call(`/sessions/new-${woken}/interact`, { action: 'navigate', url: `${site}/form.html` });
    },
    () => pause(400),
  );

  const restedMemory = () => allSuspended().then(() => pause(11_000).then(() => memoryOf(daemon.pid)));
  const memory = await restedMemory();
  const cpu = await cpuShare([daemon.pid]);
  const stop = await milliseconds(async () => daemon.stop());

  // A session that this daemon has driven also keeps its flow and its last events.
  daemon = await startDaemon(scratchFolder(), ['--suspend-after', '1s']);
  const memories = [];
  for (const [name, count] of Object.entries(DRIVEN)) {
    for (let number = 0; number < count; number += 4)
      await Promise.all([0, 1, 2, 3].map(next => signIn(`${name}-${number + next}`)));
    memories.push(await restedMemory());
  }
  await daemon.stop();
  const each = (memories[1] - memories[0]) / DRIVEN.late;
  const drivenMemory = memories[0] + each * (SUSPENDED - DRIVEN.early);
  return { startUp, list, wake, coldLoad, memory, kibEach: 1024 * each, drivenMemory, cpu, stop };
}

/** @param {string} site */
async function viewer(site) {
  const { open, stop } = await start();
  const page = await open();
  await page.go(`${site}/form.html`);
  /** A mean, since only some clicks meet a frame. */
  const click = async () =>
    (await time(5, async () => {
      for (let count = 0; count < 50; count++) await page.click('#count');
    })) / 50;
  const alone = await click();
  const screen = page
    .watch('30')
    .on('error', () => {})
    .resume();
  const watched = await click();
  screen.cancel();
  await stop();
  return { alone, watched };
}

/** @param {string} site */
async function upload(site) {
  const { open, pid, stop } = await start();
  const page = await open();
  await page.go(`${site}/form.html`);
  await page.js('document.body.innerHTML = "<input id=file type=file>"');
  const peak = () => Number(/VmHWM:\s+(\d+)/.exec(fs.readFileSync(`/proc/${pid}/status`, 'utf8'))?.[1]) / 1024;
  const before = peak();
  await page.upload('#file', Buffer.alloc(UPLOAD_BYTES, 1));
  check(await page.js('file.files[0].size'), UPLOAD_BYTES);
  const uploadMemory = peak() - before;
  await stop();
  return { uploadMemory };
}
