// Decides whether a failed call is sent again, and when.

import type { BrowserdError } from "./error.js";
import { PoolExhaustedError, UnavailableError, UnreachableError } from "./gen/errors.js";

/** The retries of one call. */
export class Retries {
  /** An attempt got no answer, so it may have acted. */
  inDoubt = false;
  private readonly pausesMs = [100, 200, 400, 800];
  private readonly poolDeadline: number;

  constructor(
    private readonly repeatable: boolean,
    poolTimeoutMs: number,
  ) {
    this.poolDeadline = performance.now() + poolTimeoutMs;
  }

  /** The milliseconds to wait before the next attempt. Throws `error` if there is to be none. */
  pauseAfter(error: BrowserdError): number {
    const pause = this.pause(error);
    if (pause !== undefined) return pause;
    if (this.inDoubt && error.input === "not_sent") error.input = "unknown";
    throw error;
  }

  private pause(error: BrowserdError): number | undefined {
    if (error.reason === UnreachableError.reason) {
      this.inDoubt = true;
      return this.repeatable ? this.pausesMs.shift() : undefined;
    }
    if (error.input !== "not_sent") return undefined;
    const timeLeft = this.poolDeadline - performance.now();
    if (error.reason === PoolExhaustedError.reason && error.retryAfterMs !== undefined && timeLeft > 0) {
      // Spread out, so that waiting jobs do not all return at once.
      return Math.min(error.retryAfterMs * (1 + Math.random() / 2), timeLeft);
    }
    return error instanceof UnavailableError ? this.pausesMs.shift() : undefined;
  }
}
