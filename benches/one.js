// One measurement in a process of its own, so that no driver warms or weighs on another. Prints JSON.
// Usage: node one.js PART NAME
import { startSite } from './site.js';

// Each daemon that is started adds its clean-up.
process.setMaxListeners(0);
const [part, name] = process.argv.slice(2);
const { measure } = await import(`./${part}.js`);
process.stdout.write(JSON.stringify(await measure(name, await startSite())), () => process.exit());
