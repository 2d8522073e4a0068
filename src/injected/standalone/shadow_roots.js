// Runs in the page's own world, and tells of the shadow roots that scripts make, since no mutation does.
import { follow } from './follow.js';

// The page may replace it later.
const Notice = Event;
let mayBeClosed = false;

follow(Element.prototype, 'attachShadow', (root, _, host) => {
  mayBeClosed ||= /** @type {ShadowRoot} */ (root).mode !== 'open';
  if (host.isConnected) host.ownerDocument.defaultView.dispatchEvent(new Notice('browserd-root-attached'));
});

// Unlike `innerHTML`, these make the roots that their markup declares.
for (const holder of [Element.prototype, ShadowRoot.prototype, Document]) {
  for (const name of ['setHTML', 'setHTMLUnsafe', 'parseHTML', 'parseHTMLUnsafe'])
    follow(holder, name, () => (mayBeClosed = true));
}

export function mayHaveMadeClosedRoots() {
  return mayBeClosed;
}
