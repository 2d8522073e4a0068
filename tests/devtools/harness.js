// A daemon and a site with two origins, for one file of tests.
import assert from 'node:assert/strict';
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import fs from 'node:fs';
import http from 'node:http';
import os from 'node:os';
import path from 'node:path';
import readline from 'node:readline';
import { after } from 'node:test';

const LOOPBACK_ONLY = '--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE localhost, EXCLUDE 127.0.0.1';
export const folder = fs.mkdtempSync(path.join(os.tmpdir(), 'devtools-'));
process.on('exit', () => fs.rmSync(folder, { recursive: true, force: true }));
// The runner ends a file that takes too long with a signal, at which no exit handler would run.
for (const signal of ['SIGINT', 'SIGTERM']) process.on(signal, () => process.exit(1));

const PAGES = {
  '/': `<h1>Home</h1><input id=a><input id=b><input id=file type=file>
    <button id=ask onclick="this.textContent = prompt('Name?')">Ask</button>
    <button id=open onclick="window.open('/first')">Open</button>
    <a id=tab href=/first target=_blank>Tab</a> <a id=get href=/report>Get</a>
    <a id=away href=/report target=_blank>Get in a tab</a>`,
  '/first': '<script>document.title = window.early ?? "late"</script><h1>First</h1>',
  '/frames': '<iframe src=$OTHER/></iframe>',
  '/login': '<form action=/enter><input name=user><button>Sign in</button></form>',
  '/styled': `<link rel=stylesheet href=/style.css><h1>Styled</h1><label>Name <input id=who></label>
    <button onclick="out.value = 'Hello, ' + who.value; console.log('greeted', who.value); fetch('/me')">Greet</button>
    <output id=out>Nobody yet</output><div id=host></div><iframe src=$OTHER/first></iframe>
    <script>const sheet = new CSSStyleSheet(); sheet.replaceSync('p { color: rgb(4, 5, 6) }');
      Object.assign(host.attachShadow({ mode: 'open' }), { innerHTML: '<p>In the shadow', adoptedStyleSheets: [sheet] })</script>`,
  '/worker': `<script>navigator.serviceWorker.register('/service.js'); worker = new Worker('/service.js')</script>`,
};

const server = http.createServer((request, response) => {
  const { pathname, searchParams } = new URL(request.url, site);
  const html = text => response.setHeader('content-type', 'text/html').end(`<!doctype html>${text}`);
  if (pathname === '/enter')
    response.writeHead(302, { location: '/me', 'set-cookie': `user=${searchParams.get('user')}; HttpOnly` }).end();
  else if (pathname === '/me') html(`<h1>${/user=(\w+)/.exec(request.headers.cookie)?.[1] ?? 'nobody'}</h1>`);
  else if (pathname === '/report')
    response.writeHead(200, { 'content-disposition': 'attachment; filename=report.csv' }).end('a,b');
  else if (pathname === '/style.css') response.setHeader('content-type', 'text/css').end('h1 { color: rgb(1, 2, 3) }');
  else if (pathname === '/service.js') response.setHeader('content-type', 'text/javascript').end('self.answer = 42');
  else html((PAGES[pathname] ?? 'Not found').replaceAll('$OTHER', other));
});
await once(server.listen(0, '127.0.0.1').unref(), 'listening');
export const site = `http://localhost:${server.address().port}`;
export const other = `http://127.0.0.1:${server.address().port}`;

export async function startDaemon({ token, args = [] } = {}) {
  const data = fs.mkdtempSync(path.join(folder, 'data-'));
  const flags = ['--port=0', `--data-dir=${data}`, '--allow-network=127.0.0.0/8', `--chrome-arg=${LOOPBACK_ONLY}`];
  const child = spawn(process.env.BROWSERD_BIN, ['serve', ...flags, ...args], {
    env: { ...process.env, BROWSERD_TOKEN: token ?? '' },
    stdio: ['ignore', 'pipe', 'ignore'],
  });
  process.on('exit', () => child.kill());
  after(() => child.kill() && once(child, 'exit'));
  const [line] = await once(readline.createInterface(child.stdout), 'line');
  const address = line.split(' ').at(-1);
  const headers = token ? { authorization: `Bearer ${token}` } : {};
  const request = (route, options) => fetch(`http://${address}${route}`, { headers, ...options });
  async function call(route, body) {
    const reply = await (await request(route, body && { method: 'POST', body: JSON.stringify(body) })).json();
    assert.notEqual(reply.success, false, JSON.stringify(reply));
    return reply;
  }
  const drive = described => ({
    ...described,
    act: (action, fields) => call(`/sessions/${described.id}/interact`, { action, timeout_ms: 30_000, ...fields }),
  });
  return {
    address,
    headers,
    request,
    call,
    drive,
    /** It is closed when the test ends. */
    async session(t, settings = {}) {
      const session = drive(await call('/api/sessions', settings));
      t.after(() => request(`/api/sessions/${session.id}`, { method: 'DELETE' }));
      return session;
    },
  };
}

export function fileWith(name, content) {
  fs.writeFileSync(path.join(folder, name), content);
  return path.join(folder, name);
}
