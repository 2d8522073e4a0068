// Comparing and shortening the page's text.

/** White space other than one plain space, of which there are too many to replace each by itself. */
export const ODD_SPACE = /\s{2,}|[^\S ]/g;

/** Soft hyphens, zero-width spaces and direction marks. */
export const INVISIBLE = /[\u00ad\u061c\u200b\u200e\u200f\u202a-\u202e\u2060\u2066-\u2069]/g;

/** A receipt shows this much of a field's value. */
export const MAX_VALUE_LENGTH = 1000;

/** @param {string} text */
export function collapse(text) {
  if (!/^ | $| {2}|[^ -~]/.test(text)) return text;
  return withoutGhosts(text).replace(INVISIBLE, '').replace(ODD_SPACE, ' ').trim();
}

/**
 * @param {string} text
 * @param {number} length
 */
export function shorten(text, length) {
  return text.length > length ? `${text.slice(0, length - 1).replace(/[\ud800-\udbff]$/, '')}…` : text;
}

/** What a match adds to its quality. Lower is better, and 0 is exact. */
export const QUALITY = { punctuated: 0.5, partial: 1, inWord: 0.5, otherCase: 2 };

/**
 * Whether a match at that place would begin in the middle of a word.
 * @param {string} text
 * @param {number} at
 */
export function isInWord(text, at) {
  return at > 0 && /^[\p{L}\p{N}]{2}/u.test(text.slice(at - 1, at + 1));
}

/** @param {string} label Without the colon or the star that often ends one. */
export function unpunctuated(label) {
  return label.replace(/ ?[:*：]( ?[:*])?$/, '');
}

/** @param {number} quality */
export function isPartial(quality) {
  return Math.floor(quality) % QUALITY.otherCase === QUALITY.partial;
}

/**
 * How well a text matches, or -1 if it does not. Other quotation marks count as another letter case.
 * @param {string} actual
 * @param {{text: string, exact: boolean, flags?: string | null}} wanted With flags, the text is a regular expression.
 * @param {'includes' | 'startsWith'} partly
 */
export function matchQuality(actual, { text, exact, flags }, partly = 'includes') {
  const seen = collapse(actual);
  if (typeof flags === 'string') return new RegExp(text, flags).test(seen) ? 0 : -1;
  if (seen === text) return 0;
  if (exact) return withPlainQuotes(seen) === withPlainQuotes(text) ? QUALITY.otherCase : -1;
  /** @type {(whole: string, part: string) => number} */
  const quality = (whole, part) => {
    if (whole === part) return 0;
    if (unpunctuated(whole) === part) return QUALITY.punctuated;
    if (!whole[partly](part)) return -1;
    let at = whole.indexOf(part);
    while (at >= 0 && isInWord(whole, at)) at = whole.indexOf(part, at + 1);
    return QUALITY.partial + (at < 0 ? QUALITY.inWord : 0);
  };
  const same = quality(seen, text);
  const other = same < 0 ? quality(loosely(seen), loosely(text)) : -1;
  return other < 0 || other > QUALITY.partial ? same : other + QUALITY.otherCase;
}

/**
 * How alike two texts are, from 0 to 1, by the pairs of letters that they share.
 * @param {string} a
 * @param {string} b
 */
export function likeness(a, b) {
  /** @param {string} text */
  const pairsOf = text => {
    const padded = ` ${text.toLowerCase().slice(0, 80)} `;
    return new Set(Array.from({ length: padded.length - 1 }, (_, index) => padded.slice(index, index + 2)));
  };
  const [ours, theirs] = [pairsOf(a), pairsOf(b)];
  return (2 * [...ours].filter(pair => theirs.has(pair)).length) / (ours.size + theirs.size);
}

/** @param {string} url */
export function absoluteUrl(url) {
  return URL.parse(url, document.baseURI)?.href ?? url;
}

/**
 * Tag characters show as nothing, and a model reads them as ASCII. Only a flag has a use for them.
 * @param {string} text
 */
export function withoutGhosts(text) {
  return text.includes('\udb40')
    ? text.replace(/(\u{1f3f4}[\u{e0061}-\u{e007a}]{5}\u{e007f})|[\u{e0000}-\u{e007f}]/gu, '$1')
    : text;
}

/** @param {string} text */
function loosely(text) {
  return withPlainQuotes(text.toLowerCase());
}

/** @param {string} text */
function withPlainQuotes(text) {
  return text.replace(/[‘’]/g, "'").replace(/[“”]/g, '"');
}
