// Times and counts for people.

const relative = new Intl.RelativeTimeFormat('en', { style: 'short' });
const clock = new Intl.DateTimeFormat(undefined, { timeStyle: 'medium', hourCycle: 'h23' });
/** @type {[Intl.RelativeTimeFormatUnit, number][]} */
const UNITS = [
  ['day', 86_400],
  ['hour', 3600],
  ['minute', 60],
];

/** @param {string} time */
export function ago(time) {
  const seconds = (Date.now() - Date.parse(time)) / 1000;
  const unit = UNITS.find(([, size]) => seconds >= size);
  return unit ? relative.format(-Math.floor(seconds / unit[1]), unit[0]) : 'just now';
}

/** @param {string} time */
export const timeOfDay = time => clock.format(new Date(time));

/** @param {number} ms */
export const duration = ms => (ms < 1000 ? `${ms || '<1'} ms` : `${(ms / 1000).toFixed(1)} s`);

/** @param {number} number @param {string} noun */
export const count = (number, noun) => `${number} ${noun}${number === 1 ? '' : 's'}`;

/** @param {string} url */
export const shortUrl = url =>
  url
    .slice(0, 300)
    .replace(/^https?:\/\//, '')
    .replace(/\/$/, '');

/** @param {unknown} error */
export function explain(error) {
  const text = error instanceof Error ? error.message : String(error);
  return text.replace(/^\w+(?= [^"])/, word => word[0].toUpperCase() + word.slice(1));
}
