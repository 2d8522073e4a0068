// Runs in the page's own world, and counts the shadow roots that scripts make, since no mutation tells of them.
import { follow } from './follow.js';

/** @type {RootsMade} */
export const rootsMade = { count: 0, mayBeClosed: false };

follow(Element.prototype, 'attachShadow', root => {
  rootsMade.count++;
  rootsMade.mayBeClosed ||= /** @type {ShadowRoot} */ (root).mode !== 'open';
});

// Unlike `innerHTML`, these make the roots that their markup declares.
for (const holder of [Element.prototype, ShadowRoot.prototype, Document]) {
  for (const name of ['setHTML', 'setHTMLUnsafe', 'parseHTML', 'parseHTMLUnsafe'])
    follow(holder, name, () => (rootsMade.mayBeClosed = true));
}
