/** A call failed. The message says what was wrong and what to try. */
export class BrowserdError extends Error {
  static readonly reason: string = "UNKNOWN";

  /** Stable, such as `ELEMENT_NOT_FOUND`. A newer daemon may give one that has no class of its own. */
  reason: string;
  /** Whether the action reached the page: `not_sent`, `sent` or `unknown`. */
  input: string;
  /** How long the daemon asks you to wait before trying again. */
  declare retryAfterMs?: number;
  /** In a batch: the step that failed, counted from 1. */
  declare step?: number;
  /** In a batch: the results of the steps before it. */
  declare results?: unknown[];
  /** @internal Waiting cannot mend it, as with a certificate that is not trusted. */
  declare permanent?: boolean;

  constructor(message: string, input = "unknown") {
    super(message);
    this.name = new.target.name;
    this.reason = new.target.reason;
    this.input = input;
  }
}
