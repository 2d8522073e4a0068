// The one connection of a live view, which brings its pictures and its events.

/** @import { SessionEvent } from './types.d.ts' */
import { openSocket, sessionPath } from './api.js';
import { repeat } from './repeat.js';
import { setStreamNote, showFrame } from './screen.js';
import { addEvent, lastSequence } from './timeline.js';

const RECONNECT_MS = 1000;

/** @param {string} id @param {AbortSignal} signal @param {(event: SessionEvent) => void} listener */
export function watchLive(id, signal, listener) {
  repeat(signal, RECONNECT_MS, async () => {
    const socket = openSocket(sessionPath(id, `live?after_sequence=${lastSequence}`));
    const close = () => socket.close();
    let drawn = Promise.resolve();
    signal.addEventListener('abort', close);
    socket.onmessage = ({ data }) => {
      const { event, frame } = JSON.parse(data);
      if (event) {
        addEvent(event);
        return listener(event);
      }
      const confirm = () => void (socket.readyState === WebSocket.OPEN && socket.send('drawn'));
      drawn = drawn.then(() => showFrame(frame, signal)).then(confirm, confirm);
    };
    await new Promise(resolve => (socket.onclose = resolve));
    signal.removeEventListener('abort', close);
    await drawn;
    if (!signal.aborted) setStreamNote('Reconnecting…');
  });
}
