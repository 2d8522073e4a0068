// Chooses the view by the URL's fragment, and runs it while the page can be seen.

import { daemon, forgetToken, hasToken, keepToken, read, reasonOf } from './api.js';
import { find, setText } from './dom.js';
import { watchOverview } from './overview.js';
import { busyWith } from './prompts.js';
import { watchSession } from './session.js';
import { explain } from './words.js';

const trouble = find('#trouble');
const signOut = find('#sign-out');
const signIn = find('#sign-in form', document, HTMLFormElement);
const tokenField = find('input', signIn, HTMLInputElement);

let needsSignIn = false;
let running = new AbortController();
/** Where the person was in the overview when they left it. @type {{top: number, focused: Element | null}} */
let place = { top: 0, focused: null };

/** @returns {HTMLElement} The view that now shows. */
function route() {
  running.abort();
  running = new AbortController();
  const id = /^#\/sessions\/([\w-]+)\/?$/.exec(location.hash)?.[1];
  const shown = find(needsSignIn ? '#sign-in' : id ? '#session' : '#overview');
  for (const view of document.querySelectorAll('.view')) view.toggleAttribute('hidden', view !== shown);
  signOut.hidden = needsSignIn || !hasToken();
  // A hidden page gives its connections back, and stops counting as a viewer.
  if (!needsSignIn && !document.hidden) {
    if (id) watchSession(id, running.signal);
    else watchOverview(running.signal);
  }
  return shown;
}

function moveOn() {
  for (const dialog of document.querySelectorAll('dialog')) dialog.close();
  const overview = find('#overview');
  if (!overview.hidden) place = { top: scrollY, focused: document.activeElement };
  const shown = route();
  scrollTo(0, shown === overview ? place.top : 0);
  const focused = place.focused instanceof HTMLElement && shown.contains(place.focused) ? place.focused : null;
  (needsSignIn ? tokenField : (focused ?? find('h1', shown))).focus({ preventScroll: true });
}

daemon.addEventListener('reachable', () => (trouble.hidden = true));
daemon.addEventListener('unreachable', () => {
  setText(trouble, 'The daemon does not answer. This page carries on as soon as it does.');
  trouble.hidden = false;
});
daemon.addEventListener('unauthenticated', () => {
  trouble.hidden = true;
  if (needsSignIn) return;
  // Whoever signs in next must not find the last token's data in the page.
  if (hasToken()) return leave();
  needsSignIn = true;
  moveOn();
});

function leave() {
  forgetToken();
  running.abort();
  location.reload();
}

signOut.onclick = leave;
signIn.onsubmit = event => {
  event.preventDefault();
  const attempt = async () => {
    keepToken(tokenField.value.trim());
    await read('api/pool', running.signal);
    signIn.reset();
    needsSignIn = false;
    moveOn();
  };
  busyWith(find('button', signIn), attempt, error => {
    forgetToken();
    const isWrong = reasonOf(error) === 'UNAUTHENTICATED';
    setText(find('.error', signIn), isWrong ? 'The daemon does not accept this token.' : explain(error));
    tokenField.select();
  });
};

history.scrollRestoration = 'manual';
addEventListener('hashchange', moveOn);
document.addEventListener('visibilitychange', route);
route();
