// Keeps the pictures of the cards in view fresh.

import { request, sessionPath } from './api.js';
import { draw, find } from './dom.js';
import { repeat } from './repeat.js';

const PAUSE_MS = 1000;
const TIMEOUT_MS = 5000;
const WIDTH = 480;
/** A browser has six connections to a host, and the lists and the person's clicks need some. */
const AT_A_TIME = 2;

/** @param {HTMLElement} cards Its children have `data-id` and `data-status`. @param {AbortSignal} signal */
export function watchThumbnails(cards, signal) {
  const hurry = repeat(signal, PAUSE_MS, async () => {
    const due = [...cards.children].filter(card => card instanceof HTMLElement).values();
    const work = async () => {
      for (const card of due) {
        // A page that gives no picture keeps its last one.
        if (card.dataset.status !== 'suspended' && isInView(card)) await refresh(card, signal).catch(() => {});
      }
    };
    await Promise.all(Array.from({ length: AT_A_TIME }, work));
  });
  addEventListener('scrollend', hurry, { signal });
  return hurry;
}

/** @param {HTMLElement} card */
function isInView(card) {
  const { top, bottom } = card.getBoundingClientRect();
  return bottom > 0 && top < innerHeight;
}

/** @param {HTMLElement} card @param {AbortSignal} signal */
async function refresh(card, signal) {
  const path = sessionPath(card.dataset.id ?? '', `thumbnail?max_width=${WIDTH}`);
  const response = await request(path, { signal: AbortSignal.any([signal, AbortSignal.timeout(TIMEOUT_MS)]) });
  await draw(find('canvas', card, HTMLCanvasElement), await response.blob(), signal);
}
