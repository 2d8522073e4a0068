// The figures of docs/cluster.md: node benches/cluster.js target/release/browserd. It needs no npm package.
import { execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import fs from 'node:fs';
import http from 'node:http';
import http2 from 'node:http2';
import readline from 'node:readline';
import { setTimeout as sleep } from 'node:timers/promises';
import { fileURLToPath } from 'node:url';

import { check, cpuOf, familyOf, median, milliseconds, time } from './measuring.js';

const PORT = Number(process.env.PORT ?? 24444);
const [FRONT, OWNER, OTHER, THIRD] = [0, 1, 2, 3].map(offset => PORT + offset);
const SESSIONS = 20;
const SECONDS = 8;
/** A login of ten cookies and 4 kB of storage, which does not compress. */
const PAGE = `<!doctype html><link rel=icon href=data:,><h1>Order</h1><button id=plain>Look</button>
<button id=storing onclick="localStorage.n = ++self.n">Add</button><script>var n = 0;
const noise = bytes => btoa(String.fromCharCode(...crypto.getRandomValues(new Uint8Array(bytes * 3 / 4))));
if (!localStorage.login) for (let i = 0; i < 10; i++) document.cookie = 'c' + i + '=' + noise(100);
localStorage.login ??= noise(4000)</script>`;

const script = spawn(fileURLToPath(new URL('../scripts/cluster.sh', import.meta.url)), ['run', process.argv[2]], {
  env: { ...process.env, PORT: String(PORT) },
  stdio: ['ignore', 'pipe', 'inherit'],
});
process.on('exit', () => script.kill());
let greeting = '';
for await (const line of readline.createInterface(script.stdout)) {
  if (line.startsWith('Ctrl-C')) break;
  greeting += `${line}\n`;
}
const folder = /logs are in (\S+)\. /.exec(greeting)?.[1] ?? process.exit(1);
const [ownerPid, otherPid] = [...greeting.matchAll(/process (\d+)/g)].map(match => Number(match[1]));
const postgresPid = parseInt(fs.readFileSync(`${folder}/postgres/postmaster.pid`, 'utf8'));
const site = http
  .createServer((_, response) => response.setHeader('content-type', 'text/html').end(PAGE))
  .listen(0, '127.0.0.1');
await once(site, 'listening');
const url = `http://localhost:${Object(site.address()).port}/`;

/** @param {string} query */
const sql = query =>
  execFileSync('psql', [fs.readFileSync(`${folder}/url`, 'utf8').trim(), '-Atc', query], { encoding: 'utf8' }).trim();

/** @param {number} port @param {string} method @param {string} path @param {object} [body] @returns {Promise<any>} */
async function json(port, method, path, body) {
  const [response] = await once(
    http.request({ host: '127.0.0.1', port, method, path }).end(JSON.stringify(body)),
    'response',
  );
  const text = Buffer.concat(await response.toArray()).toString();
  check(`${response.statusCode} ${text}`, /^200/);
  return JSON.parse(text);
}

/** @param {number} port @param {string} id @param {string} action @param {object} [parameters] */
const act = (port, id, action, parameters) => json(port, 'POST', `/sessions/${id}/interact`, { action, ...parameters });

/** @param {number} port @param {string} id */
async function open(port, id) {
  await json(port, 'POST', '/api/sessions', { session_id: id });
  await act(port, id, 'navigate', { url });
}

const channels = new Map([FRONT, OWNER, OTHER].map(port => [port, http2.connect(`http://127.0.0.1:${port}`)]));

/** GetText of `h1` in the session `a`, encoded by hand. @param {number} port */
async function grpcRead(port) {
  const call = channels.get(port)?.request({
    ':method': 'POST',
    ':path': '/browserd.v1.ExtractionService/GetText',
    'content-type': 'application/grpc',
    te: 'trailers',
  });
  check(
    Buffer.concat(
      (await call?.end(Buffer.from('\0\0\0\0\x07\x0a\x01a\x1a\x02h1', 'latin1')).toArray()) ?? [],
    ).toString(),
    /Order/,
  );
}

/** @param {...(string | number)} cells */
const row = (...cells) =>
  console.log(`| ${cells.map(cell => (typeof cell === 'number' ? Number(cell.toPrecision(3)) : cell)).join(' | ')} |`);

async function forwarding() {
  await open(OWNER, 'a');
  row('Median, ms', 'At the owner', 'At another node', 'Through HAProxy', 'CPU of the node that forwards');
  /** @type {[string, number, (port: number) => Promise<unknown>][]} */
  const calls = [
    ['get text, gRPC', 600, grpcRead],
    ['get text, JSON', 600, port => act(port, 'a', 'get_text', { selector: 'h1' })],
    ['click, JSON', 150, port => act(port, 'a', 'click', { selector: '#plain' })],
    ['a result of 1 MB, JSON', 40, port => act(port, 'a', 'execute_js', { script: '"x".repeat(1e6)' })],
  ];
  for (const [name, runs, call] of calls) {
    /** @type {number[][]} */
    const times = [[], [], []];
    for (let run = 0; run < runs; run++) {
      for (const [index, port] of [OWNER, OTHER, FRONT].entries())
        times[index].push(await milliseconds(() => call(port)));
    }
    const before = cpuOf(otherPid);
    for (let run = 0; run < runs; run++) await call(OTHER);
    row(name, ...times.map(median), (cpuOf(otherPid) - before) / runs);
  }
  let id = '';
  const create = async () => ({ id } = await json(OWNER, 'POST', '/api/sessions', {}));
  const rest = async () => void (id && (await json(OWNER, 'DELETE', `/api/sessions/${id}`)), await sleep(300));
  row('new session, JSON', await time(10, create, rest));
}

/** Each session does this once a second. */
async function writes() {
  const ids = Array.from({ length: SESSIONS }, (_, number) => `s${number}`);
  for (const id of ids) await open(OWNER, id);
  const count = () => {
    const cpu = familyOf(postgresPid).reduce((sum, pid) => sum + (fs.existsSync(`/proc/${pid}`) ? cpuOf(pid) : 0), 0);
    return [...sql("SELECT txid_current(), pg_current_wal_lsn() - '0/0'").split('|').map(Number), cpu];
  };
  const measure = async (/** @type {string} */ selector) => {
    await sleep(1500);
    const before = count();
    await Promise.all(
      ids.map(async (id, number) => {
        await sleep((1000 * number) / SESSIONS);
        for (let second = 0; second < SECONDS; second++)
          await Promise.all([sleep(1000), selector && act(OWNER, id, 'click', { selector })]);
      }),
    );
    return count().map((after, index) => after - before[index]);
  };
  const idle = await measure('');
  row('PostgreSQL', 'Commits', 'Bytes of log', 'CPU, ms');
  row('A node with idle sessions, a second', ...idle.map(total => total / 3 / (SECONDS + 1)));
  for (const [name, selector] of [
    ['An action', '#plain'],
    ['An action that changes storage', '#storing'],
  ]) {
    row(name, ...(await measure(selector)).map((total, index) => (total - idle[index]) / SESSIONS / SECONDS));
  }
  row(
    "A session's rows, bytes",
    sql(
      'SELECT MAX(pg_column_size(sessions) + pg_column_size(sealed_checkpoint)) FROM sessions JOIN captures USING (life)',
    ),
  );
  sql(`INSERT INTO sessions SELECT 'x' || n, NULL, 1, tenant, 'x' || n, created_at, expires_at, 0, 0, 0, sealed_settings
       FROM sessions, generate_series(1, 10000) AS n WHERE id = 'a'`);
  row(
    'Listing 1,000 of 10,000 suspended sessions, ms',
    await time(5, () => json(OTHER, 'GET', '/api/sessions?page_size=1000&page_token=x')),
  );
  sql("DELETE FROM sessions WHERE id LIKE 'x%'");
}

async function moving() {
  await open(OTHER, 'b');
  await sleep(1500);
  for (const [signal, pid, id] of /** @type {const} */ ([
    ['SIGTERM', otherPid, 'b'],
    ['SIGKILL', ownerPid, 'a'],
  ])) {
    process.kill(pid, signal);
    await sleep(20);
    row(
      `From ${signal} to the next answer, ms`,
      20 +
        (await milliseconds(async () =>
          check((await act(THIRD, id, 'get_text', { selector: 'h1' })).notice, /10 cookies/),
        )),
    );
  }
}

await forwarding();
await writes();
channels.forEach(channel => channel.destroy());
await moving();
script.kill();
await once(script, 'exit');
process.exit();
