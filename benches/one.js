// One measurement in a process of its own, so that no driver warms or weighs on another. Prints JSON.
// Usage: node one.js steps|agents|growth NAME
import { startSite } from './site.js';

const [part, name] = process.argv.slice(2);
const { measure } = await import(`./${part}.js`);
process.stdout.write(JSON.stringify(await measure(name, await startSite())), () => process.exit());
