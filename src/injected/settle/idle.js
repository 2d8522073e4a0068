// Stops what draws frames without end while a tab rests. Hiding the tab would stop them all, but the page would then
// hear `blur` and `change`, and lose the hover that keeps a menu open.
import { askPageWorld } from '../dom/page_world.js';
import { shadowRoots } from '../dom/structure.js';
import { focusedElement } from '../dom/tree.js';

/** Undoes each thing that has been stopped. @type {(() => void)[]} */
let undoings = [];

/** @param {Animation[]} animations */
function stop(animations) {
  for (const animation of animations) {
    const { playbackRate, playState, effect } = animation;
    if (playState !== 'running' || !playbackRate || effect?.getComputedTiming().endTime !== Infinity) continue;
    // After `pause()`, the page's styles could no longer pause or play it.
    animation.playbackRate = 0;
    undoings.push(() => void (animation.playbackRate ||= playbackRate));
  }
}

/** @param {Event} event */
const stopNew = ({ target }) => target instanceof Element && stop(target.getAnimations({ subtree: true }));

/** @type {Calls['setResting']} */
export function setResting({ isResting }) {
  for (const undo of undoings) undo();
  undoings = [];
  askPageWorld(document, isResting ? 'idle' : 'awake');
  if (!isResting) return;
  for (const root of [document, ...shadowRoots()]) {
    stop(root.getAnimations());
    root.addEventListener('animationstart', stopNew, true);
    undoings.push(() => root.removeEventListener('animationstart', stopNew, true));
    for (const smil of root.querySelectorAll('[repeatCount=indefinite]')) {
      const drawing = smil instanceof SVGElement ? smil.ownerSVGElement : null;
      if (!drawing || drawing.animationsPaused()) continue;
      drawing.pauseAnimations();
      undoings.push(() => drawing.unpauseAnimations());
    }
  }
  // An animation sets the style with no change to the DOM.
  const still = { caretAnimation: 'manual' };
  const caret = focusedElement()?.animate([still, still], { fill: 'forwards' });
  undoings.push(() => caret?.cancel());
}
