// The pages that the benchmark loads, on loopback.
import { once } from 'node:events';
import fs from 'node:fs';
import http from 'node:http';
import { fileURLToPath } from 'node:url';

import { buildSync } from 'esbuild';

/** The last link of the article, which a look at all of it must name. */
export const LAST_LINK = /End of the article/;

const WORDS =
  'harbour lantern orchard river signal meadow copper archive valley compass granite market winter engine bridge'.split(
    ' ',
  );

/**
 * A page like a long article of an encyclopedia. At size 1 it has 2,800 elements, 800 of them links.
 * @param {number} size
 */
function article(size) {
  let seed = 1;
  const word = () => WORDS[(seed = (seed * 48271) % 2147483647) % WORDS.length];
  /** @type {(count: number, make: (index: number) => string) => string} */
  const times = (count, make) => Array.from({ length: count }, (_, index) => make(index)).join(' ');
  const link = () =>
    `<a href="/article/${word()}-${seed % 997}" title="${word()}">${word()} ${word()} ${seed % 997}</a>`;
  const sentence = () =>
    `${times(9, word)} ${link()} <i>${word()}</i> ${times(7, word)}<sup><span>[${seed % 90}]</span></sup>.`;
  const section = (/** @type {number} */ number) => `<section><h2><span>Part ${number + 1}: ${word()}</span></h2>
    ${times(4, () => `<p>${times(5, sentence)}</p>`)}
    <ul>${times(12, () => `<li><cite>${link()}</cite> ${times(4, word)}</li>`)}</ul>
    <table>${times(8, () => `<tr><td>${link()}<td>${word()}<td>${seed % 1000}`)}</table></section>`;
  return `<!doctype html><meta charset=utf-8><title>Article</title>
    <style>body { font: 14px/1.6 sans-serif; margin: 0 12em } a { color: #0645ad } td { border: 1px solid #aaa }</style>
    <h1>Article</h1>${times(20 * size, section)}<a href="#">End of the article</a>`;
}

const ANIMATED = `<!doctype html><body style="margin:0"><canvas id=picture width=1280 height=720></canvas><script>
  const pen = picture.getContext('2d');
  (function draw(now) {
    pen.fillStyle = 'hsl(' + now / 20 + ' 60% 80%)';
    pen.fillRect(0, 0, 1280, 720);
    pen.fillStyle = 'navy';
    pen.font = '64px sans-serif';
    pen.fillText(now.toFixed(), now / 4 % 1200, 360);
    requestAnimationFrame(draw);
  })(0)</script>`;

/** Buttons that do the same, but for one's write to storage, which has the session captured. */
const STORING = `<!doctype html><button id=plain onclick="out.value++">Plain</button>
  <button id=stores onclick="localStorage.count = out.value++">Stores</button><output id=out>0</output>`;

const SPINNER = `<!doctype html><style>@keyframes turn { to { rotate: 360deg } }</style>
  <div style="width: 40px; height: 40px; border: 4px dotted; border-radius: 50%; animation: turn 1s linear infinite"></div>`;

/** A clock that never stops changing the page. */
const TICKER = `<p id=clock></p><script>setInterval(() => (clock.textContent = performance.now().toFixed()), 30)</script>`;

const ORDERS =
  '<!doctype html><title>Orders</title><body style="font-family: sans-serif"><div id=root></div><script src=orders.js></script>';

function ordersScript() {
  const entryPoints = [fileURLToPath(new URL('orders.jsx', import.meta.url))];
  const define = { 'process.env.NODE_ENV': '"production"' };
  return buildSync({ entryPoints, define, bundle: true, minify: true, jsx: 'automatic', write: false }).outputFiles[0]
    .text;
}

/** Starts the server, and returns its origin. */
export async function startSite() {
  const file = (/** @type {string} */ name) => fs.readFileSync(new URL(`../clients/pages/${name}`, import.meta.url));
  const pages = new Map(
    Object.entries({
      '/form.html': file('form.html'),
      '/done.html': file('done.html'),
      '/article': article(1),
      '/article-10': article(10),
      '/animated': ANIMATED,
      '/storing': STORING,
      '/spinner': SPINNER,
      '/orders': ORDERS,
      '/orders-restless': ORDERS + TICKER,
      '/orders.js': ordersScript(),
      '/api/orders': '{}',
    }),
  );
  const server = http
    .createServer((request, response) => {
      const page = pages.get(request.url?.split('?')[0] ?? '');
      const script = { 'content-type': 'text/javascript', 'cache-control': 'max-age=3600' };
      const headers = request.url?.endsWith('.js') ? script : { 'content-type': 'text/html; charset=utf-8' };
      response.writeHead(page ? 200 : 404, headers).end(page);
    })
    .listen(0, '127.0.0.1');
  await once(server, 'listening');
  return `http://127.0.0.1:${server.address().port}`;
}
