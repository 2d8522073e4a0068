// Sends the calls of a client, or of one of its sessions.

import { randomUUID } from "node:crypto";
import { Readable } from "node:stream";
import { setTimeout as sleep } from "node:timers/promises";
import type { DescMethodStreaming, DescMethodUnary } from "@bufbuild/protobuf";
import type { Call, Request } from "./call.js";
import type { Connection } from "./connection.js";
import { BrowserdError } from "./error.js";
import { saveReply } from "./files.js";
import { BrowserCrashedError, SessionExistsError } from "./gen/errors.js";
import { newest } from "./newest.js";
import { type Reply, resultOf, stepReplies } from "./results.js";
import { Retries } from "./retry.js";
import { fromConnectError } from "./status.js";

export class Caller {
  constructor(
    readonly connection: Connection,
    readonly sessionId = "",
  ) {}

  async run(call: Call): Promise<unknown> {
    return resultOf(call, await this.reply(call));
  }

  async reply(call: Call): Promise<Reply> {
    const reply = await this.send(call, this.addressed(call), this.retries(call.rpc.repeatable, call.onlyReads));
    await save(call, reply);
    return reply;
  }

  /** Makes a session and returns its id. */
  async open(call: Call): Promise<string> {
    // CreateSession has no request id. An id that nobody else can know does that job.
    const chosen = call.request.sessionId;
    const sessionId = chosen || randomUUID();
    const retries = this.retries(!chosen);
    try {
      await this.send(call, { ...call.request, sessionId }, retries);
    } catch (error) {
      if (!(error instanceof SessionExistsError && retries.inDoubt)) throw error;
    }
    return sessionId;
  }

  async *stream(call: Call): AsyncGenerator<Reply, void> {
    const { headers } = this.connection;
    const request = this.addressed(call);
    const left = new AbortController();
    const signal = call.signal ? AbortSignal.any([call.signal, left.signal]) : left.signal;
    const { transport, release } = this.connection.borrow();
    try {
      // Only the opening is retried: after the first reply, a retry would repeat what the caller has seen.
      const { replies, first } = await this.attempt(call, request, this.retries(true), async () => {
        const method = call.rpc.method as DescMethodStreaming;
        const { message } = await transport.stream(method, signal, undefined, headers, Readable.from([request]));
        const replies = (method.name === "WatchScreen" ? newest(message) : message)[Symbol.asyncIterator]();
        return { replies, first: await replies.next() };
      });
      const fail = (thrown: unknown) => Promise.reject(this.errorFor(call, thrown));
      for (let next = first; !next.done; next = await replies.next().catch(fail)) yield this.reportNotices(next.value);
    } finally {
      left.abort();
      release();
    }
  }

  /** A copy, because one step may be sent many times and to many sessions. */
  private addressed(call: Call): Request {
    const request = { ...call.request };
    if (this.sessionId) request.sessionId = this.sessionId;
    if (request.options) request.options = { ...request.options, requestId: request.options.requestId || randomUUID() };
    return request;
  }

  private retries(repeatable: boolean, onlyReads = false): Retries {
    return new Retries(this.connection, repeatable, onlyReads);
  }

  private async send(call: Call, request: Request, retries: Retries): Promise<Reply> {
    const { headers } = this.connection;
    const { transport, release } = this.connection.borrow();
    const once = () => transport.unary(call.rpc.method as DescMethodUnary, call.signal, undefined, headers, request);
    return this.reportNotices((await this.attempt(call, request, retries, once).finally(release)).message);
  }

  private async attempt<T>(call: Call, request: Request, retries: Retries, once: () => Promise<T>): Promise<T> {
    for (;;) {
      this.throwIfStopped(call);
      try {
        return await once();
      } catch (thrown) {
        const error = this.errorFor(call, thrown);
        const pauseMs = retries.pauseAfter(error);
        // Under the old id, the daemon would answer with the same failure.
        if (error instanceof BrowserCrashedError && request.options) request.options.requestId = randomUUID();
        await sleep(pauseMs, undefined, { signal: call.signal }).catch(() => undefined);
      }
    }
  }

  private errorFor(call: Call, thrown: unknown): BrowserdError {
    this.throwIfStopped(call);
    return fromConnectError(thrown, this.connection.address);
  }

  private throwIfStopped(call: Call): void {
    call.signal?.throwIfAborted();
    if (this.connection.closed) throw new BrowserdError("the client is closed");
  }

  private reportNotices(reply: Reply): Reply {
    for (const { notice } of [reply, ...stepReplies(reply)]) {
      if (notice) this.connection.onNotice(this.sessionId, notice);
    }
    return reply;
  }
}

/** Writes the files that the call or its steps ask for. */
async function save(call: Call, reply: Reply): Promise<void> {
  if (call.path !== undefined) await saveReply(reply, call.path);
  for (const [index, answer] of stepReplies(reply).entries()) await save(call.steps[index] as Call, answer);
}
