// Draws the subtitle, toasts, the pointer and highlights. All of it sits in the top layer, inside the closed
// shadow root of one element that has no box, and that is in the document only while something shows.
// An element with that id would pass for a value, and a popup's first page inherits the globals of its blank one.
if (!Object.hasOwn(globalThis, 'browserdOverlay') || globalThis.browserdOverlay?.document !== document) {
  globalThis.browserdOverlay = null;
}
globalThis.browserdOverlay ??= (() => {
  const { document } = window;
  const HTML = 'http://www.w3.org/1999/xhtml';
  const SVG = 'http://www.w3.org/2000/svg';
  const FADE_MS = 250;
  const RIPPLE_MS = 550;
  const RING_GAP = 5;
  const MAX_RINGS = 20;

  // A shadow root's !important beats the page's. Text whose `color` is transparent is never the largest
  // contentful paint, and what moves only by a transform is no layout shift.
  const STYLE = `
    :host { all: initial !important; display: contents !important; direction: ltr !important; }
    :host::before, :host::after, ::backdrop { display: none !important; }
    @media print { :host { display: none !important; } }
    .layer {
      all: initial; position: fixed; inset: 0; overflow: clip; pointer-events: none; user-select: none;
      font: 500 clamp(14px, 8px + 1vw, 28px) / 1.4 system-ui, "Segoe UI", Roboto, "Noto Sans", sans-serif;
      forced-color-adjust: none;
    }
    .layer:not(:popover-open) { display: none; }
    .layer > * { position: absolute; box-sizing: border-box; }
    .subtitle, .toast {
      inset-inline: 0; margin-inline: auto; width: fit-content; z-index: 2;
      color: transparent; -webkit-text-fill-color: #fff; background: rgb(17 20 28 / .94);
      box-shadow: 0 0 0 1px rgb(255 255 255 / .28), 0 6px 24px rgb(0 0 0 / .35);
    }
    .subtitle { bottom: clamp(10px, 4.5vh, 56px); max-width: min(100% - 24px, 46em); padding: .5em 1.05em; border-radius: .6em; }
    .subtitle > div {
      display: -webkit-box; -webkit-box-orient: vertical; -webkit-line-clamp: 5; overflow: hidden;
      text-align: center; text-wrap: balance; white-space: pre-line; overflow-wrap: anywhere; unicode-bidi: plaintext;
    }
    .toast {
      top: 14px; max-width: min(100% - 24px, 44em); display: flex; align-items: center; gap: .6em;
      padding: .45em 1em; border-radius: 1.2em; font-size: max(13px, .72em);
    }
    .toast::before { content: ""; flex: none; width: .55em; height: .55em; border-radius: 50%; background: #ffb224; }
    .toast > div { display: -webkit-box; -webkit-box-orient: vertical; -webkit-line-clamp: 2; overflow: hidden; overflow-wrap: anywhere; }
    .ring, .ripple, .pointer { left: 0; top: 0; }
    .ring {
      border: 3px solid #ffb224; border-radius: 8px; background: rgb(255 178 36 / .12);
      box-shadow: 0 0 0 1px rgb(17 20 28 / .6), 0 0 18px 4px rgb(255 178 36 / .6);
    }
    .ripple {
      width: 52px; height: 52px; margin: -26px; border-radius: 50%; z-index: 3;
      border: 3px solid #ffb224; background: rgb(255 178 36 / .35); box-shadow: 0 0 0 1px rgb(17 20 28 / .4);
    }
    .pointer {
      width: 20px; height: 26px; overflow: visible; z-index: 4; transition: translate 120ms ease-out;
      fill: #11141c; stroke: #fff; stroke-width: 1.6; stroke-linejoin: round; filter: drop-shadow(0 1px 2px rgb(0 0 0 / .45));
    }`;

  /**
   * @param {string} name
   * @param {string} kind
   */
  function create(name, kind = '', namespace = HTML) {
    const element = /** @type {HTMLElement} */ (document.createElementNS(namespace, name));
    if (kind) element.setAttribute('class', kind);
    return element;
  }

  const host = create('browserd-overlay');
  const layer = create('div', 'layer');
  const shadow = host.attachShadow({ mode: 'closed' });
  // Unlike a style element, a constructed sheet passes any Content-Security-Policy.
  const sheet = new CSSStyleSheet();
  sheet.replaceSync(STYLE);
  shadow.adoptedStyleSheets = [sheet];
  shadow.append(layer);
  layer.popover = 'manual';
  layer.inert = true;
  /** SVG draws HTML only inside one of these. */
  const svgHolder = create('foreignObject', '', SVG);

  /** @type {Partial<Record<'subtitle' | 'toast' | 'pointer', HTMLElement>>} */
  const parts = {};
  let shownSubtitle = '';
  let shownToast = 0;
  let raiseIsDue = false;

  const observer = new MutationObserver(raiseSoon);

  /** Puts the layer into the document and above all else, or takes it out if it is empty. */
  function raise() {
    const root = document.documentElement;
    const isWanted = layer.hasChildNodes() && document === window.document;
    // What enters the top layer later is drawn above. Of a dialog in a shadow root, only the focus is heard.
    for (const type of ['beforetoggle', 'fullscreenchange', 'focusin']) {
      window[isWanted ? 'addEventListener' : 'removeEventListener'](type, raiseSoon, true);
    }
    observer.disconnect();
    if (!isWanted) return leave();
    if (root) {
      const outer = root.namespaceURI === SVG ? svgHolder : host;
      if (outer === svgHolder && host.parentNode !== outer) outer.append(host);
      // In second place, it leaves the page its :first-child and its :last-child.
      if (outer.parentNode !== root) root.insertBefore(outer, root.firstElementChild?.nextSibling ?? null);
      layer.togglePopover(false);
      layer.togglePopover(true);
      layer.style.zoom = String(Number(layer.style.zoom || 1) / layer.currentCSSZoom);
      observer.observe(root, { childList: true, attributeFilter: ['style', 'class'] });
    }
    observer.observe(document, { childList: true });
  }

  function leave() {
    (host.parentNode === svgHolder ? svgHolder : host).remove();
  }

  /** Not at once: a page that removes strangers as they come would never get to run again. */
  function raiseSoon() {
    if (raiseIsDue) return;
    raiseIsDue = true;
    requestAnimationFrame(() => {
      raiseIsDue = false;
      raise();
    });
  }

  /**
   * A new element each time, because one that changed its size would shift.
   * @param {'subtitle' | 'toast'} kind
   * @param {string} text
   */
  function write(kind, text) {
    parts[kind]?.remove();
    const box = (parts[kind] = create('div', kind));
    box.appendChild(create('div')).textContent = text;
    box.dir = 'auto';
    if (text) layer.append(box);
    return box;
  }

  /**
   * @param {HTMLElement} element
   * @param {Keyframe[] | Keyframe} frames
   * @param {KeyframeAnimationOptions} timing
   */
  function removeAfter(element, frames, timing) {
    // The fill hides it also in a sandbox without scripts, where nothing calls back.
    element.animate(/** @type {Keyframe[]} */ (frames), { ...timing, fill: 'forwards' }).onfinish = () => {
      element.remove();
      if (!layer.hasChildNodes()) raise();
    };
  }

  /**
   * @param {HTMLElement} element
   * @param {number} ms
   */
  function fadeAfter(element, ms) {
    const duration = Math.min(ms, FADE_MS);
    removeAfter(element, { opacity: 0 }, { delay: ms - duration, duration });
  }

  /** @param {Point | null} point */
  function placePointer(point) {
    if (!point) return parts.pointer?.remove();
    if (!parts.pointer) {
      parts.pointer = create('svg', 'pointer', SVG);
      parts.pointer
        .appendChild(create('path', '', SVG))
        .setAttribute('d', 'M0 0v20l5-4.6 3.4 7.9 3.5-1.5-3.4-7.7h6.8z');
    }
    parts.pointer.style.translate = `${point.x}px ${point.y}px`;
    if (!parts.pointer.parentNode) layer.append(parts.pointer);
  }

  /** @param {Point} point */
  function ripple({ x, y }) {
    const wave = layer.appendChild(create('div', 'ripple'));
    wave.style.translate = `${x}px ${y}px`;
    removeAfter(wave, [{ scale: 0.2 }, { opacity: 0.9, offset: 0.5 }, { scale: 1, opacity: 0 }], {
      duration: RIPPLE_MS,
      easing: 'ease-out',
    });
  }

  return {
    document,
    owns: node => node === host || node === svgHolder,
    without(read) {
      leave();
      try {
        return read();
      } finally {
        raise();
      }
    },
    show({ subtitle, toast, pointer, cue }) {
      if (subtitle !== shownSubtitle) write('subtitle', (shownSubtitle = subtitle));
      if (!toast) {
        parts.toast?.remove();
      } else if (toast.number !== shownToast) {
        shownToast = toast.number;
        const box = write('toast', toast.text);
        box.animate([{ translate: '0 -8px' }, { translate: '0 0' }], { duration: 160, easing: 'ease-out' });
        fadeAfter(box, toast.ms);
      }
      placePointer(pointer);
      if (pointer && cue === 'press') ripple(pointer);
      // Raising would cut the pointer's glide short.
      if (cue === 'scene' || !layer.matches(':popover-open')) raise();
    },
    highlight(element, ms) {
      const rings = layer.querySelectorAll('.ring');
      if (rings.length >= MAX_RINGS) rings[0].remove();
      const ring = layer.appendChild(create('div', 'ring'));
      // A box that the element has scrolled out of does not clip the ring.
      let isInView = true;
      const sight = new IntersectionObserver(entries => void (isInView = entries[entries.length - 1].isIntersecting));
      sight.observe(element);
      (function follow() {
        if (!ring.parentNode) return sight.disconnect();
        const { x, y, width, height } = Element.prototype.getBoundingClientRect.call(element);
        Object.assign(ring.style, {
          visibility: isInView && (width || height) ? 'visible' : 'hidden',
          translate: `${x - RING_GAP}px ${y - RING_GAP}px`,
          width: `${width + 2 * RING_GAP}px`,
          height: `${height + 2 * RING_GAP}px`,
        });
        requestAnimationFrame(follow);
      })();
      fadeAfter(ring, ms);
      raise();
    },
  };
})();
