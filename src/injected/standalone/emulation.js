// Runs in a page's own world or in a worker, and emulates what Chrome has no command for.
import { fireDue } from './due_timers.js';

/**
 * @typedef {{offsetMs: number, frozenAt: number | null}} Clock
 * @typedef {{clock: Clock, passedMs: number, frozenSince: number | null, advance(ms: number): Promise<boolean>}} Installed
 */

const CLOCK = Symbol.for('browserd.clock');

/** @param {{clock: Clock | null, notifications: boolean}} wanted */
export function emulate({ clock, notifications }) {
  if (clock) {
    /** @type {Installed} */
    const installed = Reflect.get(globalThis, CLOCK) ?? installClock(clock);
    const frozenSince = clock.frozenAt === null ? null : (installed.frozenSince ?? performance.now());
    Object.assign(installed, { clock, passedMs: 0, frozenSince });
  }
  // The headless shell says "denied" whatever has been granted.
  if (globalThis.Notification && (notifications || Reflect.has(Notification, CLOCK))) {
    Object.defineProperty(Notification, CLOCK, { configurable: true });
    Object.defineProperty(Notification, 'permission', { get: () => (notifications ? 'granted' : 'default') });
  }
}

/** @param {Clock} clock */
function installClock(clock) {
  const [RealDate, realNow] = [Date, Date.now];
  /** @type {Installed} */
  const installed = {
    clock,
    passedMs: 0,
    frozenSince: null,
    advance(ms) {
      const frozenMs = this.frozenSince === null ? 0 : Math.max(performance.now() - this.frozenSince, Number.EPSILON);
      return fireDue(ms, frozenMs, passedMs => (this.passedMs = passedMs));
    },
  };
  const now = () => Math.round((installed.clock.frozenAt ?? realNow() + installed.clock.offsetMs) + installed.passedMs);

  RealDate.now = new Proxy(realNow, { apply: now });
  globalThis.Date = RealDate.prototype.constructor = new Proxy(RealDate, {
    apply: () => new RealDate(now()).toString(),
    construct: (_, given, subclass) => Reflect.construct(RealDate, given.length ? given : [now()], subclass),
  });

  const formats = Intl.DateTimeFormat.prototype;
  const [boundFormat, { formatToParts }] = [Object.getOwnPropertyDescriptor(formats, 'format')?.get, formats];
  Object.defineProperty(formats, 'format', {
    get() {
      const format = boundFormat?.call(this);
      return (date = now()) => format(date);
    },
  });
  formats.formatToParts = function (date = now()) {
    return formatToParts.call(this, date);
  };

  const Temporal = Reflect.get(globalThis, 'Temporal');
  if (Temporal) {
    const instant = () => Temporal.Instant.fromEpochMilliseconds(now());
    const zoned = (zone = Temporal.Now.timeZoneId()) => instant().toZonedDateTimeISO(zone);
    Object.assign(Temporal.Now, { instant, zonedDateTimeISO: zoned });
    for (const kind of ['DateTime', 'Date', 'Time'])
      Temporal.Now[`plain${kind}ISO`] = (/** @type {unknown} */ zone) => zoned(zone)[`toPlain${kind}`]();
  }
  Object.defineProperty(globalThis, CLOCK, { value: installed });
  return installed;
}
