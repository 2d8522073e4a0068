// Decides whether a failed call is sent again, and when.

import type { Connection } from "./connection.js";
import type { BrowserdError } from "./error.js";
import { BrowserCrashedError, PoolExhaustedError, UnavailableError, UnreachableError } from "./gen/errors.js";

const FIRST_PAUSE_MS = 100;
const LONGEST_PAUSE_MS = 800;
// A page that crashes whenever it is read must not be read for ever.
const REPEATS_AFTER_CRASH = 2;

/** The retries of one call. */
export class Retries {
  /** An attempt got no answer, so it may have acted. */
  inDoubt = false;
  private crashesLeft: number;
  private awaySince: number | undefined;
  private readonly poolDeadline: number;

  constructor(
    private readonly connection: Connection,
    private readonly repeatable: boolean,
    onlyReads: boolean,
  ) {
    this.crashesLeft = onlyReads ? REPEATS_AFTER_CRASH : 0;
    this.poolDeadline = performance.now() + connection.poolTimeoutMs;
  }

  /** The milliseconds to wait before the next attempt. Throws `error` if there is to be none. */
  pauseAfter(error: BrowserdError): number {
    const pause = this.pause(error);
    if (pause !== undefined) return pause;
    if (this.inDoubt && error.input === "not_sent") error.input = "unknown";
    throw error;
  }

  private pause(error: BrowserdError): number | undefined {
    let safe = error.input === "not_sent";
    if (error.reason === UnreachableError.reason && !safe) {
      this.inDoubt = true;
      safe = this.repeatable;
    }
    if (error.reason === BrowserCrashedError.reason && this.crashesLeft > 0) {
      this.crashesLeft--;
      this.awaySince = undefined;
      return FIRST_PAUSE_MS;
    }
    if (!safe || error.permanent) return undefined;
    const timeLeft = this.poolDeadline - performance.now();
    if (error.reason === PoolExhaustedError.reason && error.retryAfterMs !== undefined && timeLeft > 0) {
      this.awaySince = undefined;
      // Spread out, so that waiting jobs do not all return at once.
      return Math.min(error.retryAfterMs * (1 + Math.random() / 2), timeLeft);
    }
    return error instanceof UnavailableError ? this.pauseForDaemon() : undefined;
  }

  /** The wait is counted from the first failure, since the call may have run for long before it. */
  private pauseForDaemon(): number | undefined {
    const now = performance.now();
    const waited = now - (this.awaySince ??= now);
    const timeLeft = this.connection.reconnectTimeoutMs - waited;
    return timeLeft > 0 ? Math.min(FIRST_PAUSE_MS + waited, LONGEST_PAUSE_MS, timeLeft) : undefined;
  }
}
