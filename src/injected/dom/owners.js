// The elements that hold child frames, as the daemon has told of them.
import { addClosedRoot, rootOf } from './tree.js';

/** The element that holds each child frame, by the frame's id. @type {Map<string, WeakRef<Element>>} */
const owners = new Map();

/**
 * @param {string} frame
 * @param {Element} owner
 */
export function addOwner(frame, owner) {
  owners.set(frame, new WeakRef(owner));
  for (let root = rootOf(owner); root instanceof ShadowRoot; root = rootOf(root.host)) {
    if (root.mode === 'closed') addClosedRoot(root);
  }
}

/** @param {string} frame */
export function ownerOf(frame) {
  return owners.get(frame)?.deref();
}

/** The child frames in the page, with their elements. */
export function childFrames() {
  return [...owners].flatMap(([frame, reference]) => {
    const owner = reference.deref();
    if (!owner?.isConnected) owners.delete(frame);
    return owner?.isConnected ? [{ frame, owner }] : [];
  });
}
