/// <reference lib="esnext.disposable" preserve="true" />

import { Call, type Step } from "./call.js";
import { Caller } from "./caller.js";
import { savePieces } from "./files.js";
import { SessionNotFoundError } from "./gen/errors.js";
import { SessionMethods } from "./gen/methods.js";
import type { ForkSessionOptions, ReadDownloadOptions } from "./gen/options.js";
import { type Download, SessionService } from "./gen/pb.js";

const CLOSE = new Call(
  {
    method: SessionService.method.closeSession,
    positional: [],
    required: [],
    repeatable: true,
    reads: false,
    plain: false,
    saves: false,
  },
  [],
);

/** An isolated browser profile, with a method for each action. `await using` closes it. */
export class Session extends SessionMethods {
  /** Names the session to `Client.attach`, in any process. */
  readonly id: string;

  constructor(caller: Caller) {
    super(caller);
    this.id = caller.sessionId;
  }

  /** Runs one step and returns its whole reply, where the method would return a plain value. */
  async call<Reply>(step: Step<unknown, Reply>): Promise<Reply> {
    return (await this.caller.reply(step)) as Reply;
  }

  /** Makes isolated copies of the session, as `forkSession` does, and returns them ready to act. */
  async fork(count = 1, options: Omit<ForkSessionOptions, "count"> = {}): Promise<Session[]> {
    const { sessions } = await this.forkSession(count, options);
    return sessions.map(({ id }) => new Session(new Caller(this.caller.connection, id)));
  }

  /** Writes what `readDownload` gives to a file, which appears only once it is whole. */
  saveDownload(path: string, options: ReadDownloadOptions = {}): Promise<Download> {
    return savePieces(this.readDownload(options), path);
  }

  /** Ends the session and discards its data. Does nothing if it is gone already. */
  async close(): Promise<void> {
    try {
      await this.caller.reply(CLOSE);
    } catch (error) {
      if (!(error instanceof SessionNotFoundError)) throw error;
    }
  }

  [Symbol.asyncDispose](): Promise<void> {
    return this.close();
  }
}
