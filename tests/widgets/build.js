// Bundles each src/NAME.jsx into pages/NAME.html. A page's `state()` gives what its library holds.
import { build } from 'esbuild';
import fs from 'node:fs';
import path from 'node:path';
import { fileURLToPath } from 'node:url';

const [sources, pages] = ['src', 'pages'].map(name => fileURLToPath(new URL(name, import.meta.url)));
const names = fs.readdirSync(sources).flatMap(file => (file.endsWith('.jsx') ? [path.parse(file).name] : []));

await build({
  entryPoints: names.map(name => path.join(sources, `${name}.jsx`)),
  outdir: pages,
  bundle: true,
  minify: true,
  jsx: 'automatic',
  define: { 'process.env.NODE_ENV': '"production"' },
  loader: { '.ttf': 'dataurl', '.png': 'dataurl', '.svg': 'dataurl' },
  logLevel: 'error',
});
for (const name of names) {
  const style = fs.existsSync(path.join(pages, `${name}.css`)) ? `<link rel="stylesheet" href="${name}.css">` : '';
  const body = `<body style="font-family: sans-serif; margin: 16px"><div id="root"></div><script src="${name}.js"></script>`;
  fs.writeFileSync(path.join(pages, `${name}.html`), `<!doctype html><html lang="en"><title>${name}</title>${style}${body}`);
}
