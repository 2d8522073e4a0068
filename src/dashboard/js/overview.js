// The first view: hand-offs, the pool's load, the sessions and the checkpoints.

/** @import { Pool, Session } from './types.d.ts' */
import { read, readAll } from './api.js';
import { watchCheckpoints } from './checkpoints.js';
import { find, fromTemplate, keyedList, setText } from './dom.js';
import { repeat } from './repeat.js';
import { askToClose, askToStart, handoffBanners, linkTo, showStatus } from './sessions.js';
import { watchThumbnails } from './thumbnails.js';
import { ago, count, shortUrl } from './words.js';

const PAUSE_MS = 1000;
/** A daemon may have thousands of idle sessions, so only those among the first in its list get a card. */
const PAGE_SIZE = 100;
const heading = find('#sessions-heading');
const cards = find('#cards');
const more = find('#more-sessions');
let pages = 1;
let refresh = () => {};
let refreshThumbnails = () => {};

const showHandoffs = handoffBanners(find('#handoffs'), heading, () => refresh());

const showCards = keyedList(cards, {
  refuge: heading,
  key: (/** @type {Session} */ { id, created_at }) => `${id} ${Date.parse(created_at)}`,
  create({ id }) {
    const card = fromTemplate('card');
    card.dataset.id = id;
    Object.assign(find('.name', card), { textContent: id, title: id, href: linkTo(id) });
    Object.assign(find('button', card), { ariaLabel: `Close ${id}`, onclick: () => askToClose(id, () => refresh()) });
    refreshThumbnails();
    return card;
  },
  update(card, session) {
    const { status, url, tab_count, last_used_at, control, last_failure } = session;
    Object.assign(card.dataset, { status, control });
    showStatus(find('.badge', card), session);
    setText(find('.thumbnail span', card), status === 'suspended' ? 'Returns when opened or used' : '');
    setText(find('.url', card), shortUrl(url) || (status === 'suspended' ? 'Its pages are saved' : 'No page open'));
    setText(find('.failure', card), last_failure);
    setText(find('.facts', card), `${tab_count ? `${count(tab_count, 'tab')} · ` : ''}used ${ago(last_used_at)}`);
  },
});

find('#new-session').onclick = () => askToStart();
find('button', more).onclick = () => {
  pages++;
  refresh();
};

/** All sessions that are not idle, and the first pages of the whole list.
 * @param {AbortSignal} signal @returns {Promise<{sessions: Session[], isWhole: boolean}>} */
async function readSessions(signal) {
  const sessions = [];
  let token = '';
  for (let count = 0; count === 0 || (token && count < pages); count++) {
    const page = await read(`api/sessions?page_size=${PAGE_SIZE}&page_token=${encodeURIComponent(token)}`, signal);
    sessions.push(...page.sessions);
    token = page.next_page_token;
  }
  const inUse = token ? await readAll('api/sessions', 'sessions', signal, { skip_idle: 'true' }) : [];
  return { sessions: [...sessions, ...inUse.filter(({ id }) => id >= token)], isWhole: !token };
}

/** @param {AbortSignal} signal */
export function watchOverview(signal) {
  refreshThumbnails = watchThumbnails(cards, signal);
  refresh = repeat(signal, PAUSE_MS, async () => {
    const [{ sessions, isWhole }, pool] = await Promise.all([readSessions(signal), read('api/pool', signal)]);
    // Oldest first, so that a newcomer moves no card from under the pointer.
    sessions.sort((one, other) => Date.parse(one.created_at) - Date.parse(other.created_at));
    showHandoffs(sessions);
    showCards(sessions);
    showPool(pool);
    const unshown = isWhole ? 0 : pool.ready + pool.busy + pool.suspended - sessions.length;
    setText(find('span', more), `${count(unshown, 'more session')}, suspended while idle`);
    more.hidden = unshown <= 0;
    find('#no-sessions').hidden = sessions.length > 0;
    const waiting = sessions.filter(({ handoff_message }) => handoff_message).length;
    document.title = waiting ? `(${waiting}) browserd` : 'browserd';
  });
  watchCheckpoints(signal);
}

/** @param {Pool} pool */
function showPool(pool) {
  const max = pool.max_sessions;
  setText(find('#version'), pool.version);
  setText(find('#pool-used'), pool.places_used);
  setText(find('#pool-size'), `of ${count(max, 'place')} in use${pool.nodes > 1 ? `, on ${pool.nodes} nodes` : ''}`);
  Object.assign(find('#pool-meter'), { max, value: pool.places_used, high: 0.85 * max });
  for (const name of /** @type {const} */ (['busy', 'suspended', 'warm', 'browsers'])) {
    setText(find(`#pool-${name}`), pool[name]);
  }
  const problem = find('#pool-problem');
  setText(problem, `No session can be made now: ${pool.problem}`);
  problem.hidden = !pool.problem;
}
