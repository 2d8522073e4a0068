import { Caller } from "./caller.js";
import { type ClientOptions, Connection } from "./connection.js";
import { ClientMethods } from "./gen/methods.js";
import { Session } from "./session.js";

/** A connection to a daemon, made by the first call. While idle it does not keep the process alive. */
export class Client extends ClientMethods {
  constructor(options: string | ClientOptions = {}) {
    super(new Caller(new Connection(typeof options === "string" ? { address: options } : options)));
  }

  /** A handle on a session that exists already. Makes no call. */
  attach(sessionId: string): Session {
    return new Session(new Caller(this.caller.connection, sessionId));
  }

  /** Closes the connection. Sessions that are still open live on in the daemon. */
  close(): void {
    this.caller.connection.close();
  }

  [Symbol.dispose](): void {
    this.close();
  }
}
