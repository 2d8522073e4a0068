// Comparing and shortening the page's text.

/** White space other than one plain space, of which there are too many to replace each by itself. */
export const ODD_SPACE = /\s{2,}|[^\S ]/g;

/** Soft hyphens, zero-width spaces and direction marks. */
export const INVISIBLE = /[\u00ad\u061c\u200b\u200e\u200f\u202a-\u202e\u2060\u2066-\u2069]/g;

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

/**
 * How well a text matches: 0 exactly, 1 in part, 2 and 3 likewise in another letter case or with other
 * quotation marks, else -1.
 * @param {string} actual
 * @param {{text: string, exact: boolean, flags?: string | null}} wanted With flags, the text is a regular expression.
 * @param {'includes' | 'startsWith'} partly
 */
export function matchQuality(actual, { text, exact, flags }, partly = 'includes') {
  const seen = collapse(actual);
  if (typeof flags === 'string') return new RegExp(text, flags).test(seen) ? 0 : -1;
  if (seen === text) return 0;
  if (exact) return -1;
  if (seen[partly](text)) return 1;
  const [lowerSeen, lowerText] = [seen, text].map(loosely);
  if (lowerSeen === lowerText) return 2;
  return lowerSeen[partly](lowerText) ? 3 : -1;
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
  return text.toLowerCase().replace(/[‘’]/g, "'").replace(/[“”]/g, '"');
}
