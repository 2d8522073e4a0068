/// <reference lib="esnext.disposable" preserve="true" />

import { Call, type Step } from "./call.js";
import type { Caller } from "./caller.js";
import { SessionNotFoundError } from "./gen/errors.js";
import { SessionMethods } from "./gen/methods.js";
import { SessionService } from "./gen/pb.js";

const CLOSE = new Call(
  { method: SessionService.method.closeSession, positional: [], required: [], repeatable: true, plain: false },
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
