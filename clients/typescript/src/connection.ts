// Where the daemon is, and the connection to it.

import { readFileSync } from "node:fs";
import type { Transport } from "@connectrpc/connect";
import { createGrpcTransport, Http2SessionManager } from "@connectrpc/connect-node";
import { InvalidArgumentError } from "./gen/errors.js";

export interface ClientOptions {
  /** `host:port` or a URL. Default: `BROWSERD_ADDR`, else `localhost:4444`. */
  address?: string | undefined;
  /** Default: `BROWSERD_TOKEN`. */
  token?: string | undefined;
  /** A PEM file of the certificates to trust for https. Default: `BROWSERD_TLS_CA`, else Node's own. */
  tlsCa?: string | undefined;
  /** How long to keep asking for a session while the pool is full. Default: ten minutes. */
  poolTimeoutMs?: number | undefined;
  /** Called when something happened to a session unasked, such as a crash. Default: a process warning. */
  onNotice?: ((sessionId: string, notice: string) => void) | undefined;
}

// Twice the daemon's limit, which counts a reply's content and not its framing.
const MAX_REPLY_BYTES = 128 << 20;

export class Connection {
  readonly address: string;
  readonly headers: Record<string, string>;
  readonly poolTimeoutMs: number;
  readonly onNotice: (sessionId: string, notice: string) => void;
  readonly transport: Transport;
  closed = false;
  private readonly sockets: Http2SessionManager;

  constructor(options: ClientOptions) {
    this.address = options.address || process.env.BROWSERD_ADDR || "localhost:4444";
    const token = (options.token ?? process.env.BROWSERD_TOKEN ?? "").trim();
    if (/[^ -~]/.test(token)) throw new InvalidArgumentError("a token is one line of ASCII", "not_sent");
    this.headers = token ? { authorization: `Bearer ${token}` } : {};
    this.poolTimeoutMs = options.poolTimeoutMs ?? 600_000;
    this.onNotice = options.onNotice ?? warn;
    const baseUrl = origin(this.address);
    const trusted = baseUrl.startsWith("https:") && (options.tlsCa || process.env.BROWSERD_TLS_CA);
    this.sockets = new Http2SessionManager(
      baseUrl,
      // Calls have no deadline of their own, so pings have to find a dead connection.
      { pingIntervalMs: 30_000 },
      // In megabytes. At Node's default of 10, one large upload makes the connection refuse other calls.
      { maxSessionMemory: 1024, ...(trusted ? { ca: readFileSync(trusted) } : {}) },
    );
    this.transport = createGrpcTransport({ baseUrl, sessionManager: this.sockets, readMaxBytes: MAX_REPLY_BYTES });
  }

  close(): void {
    this.closed = true;
    this.sockets.abort();
  }
}

function origin(address: string): string {
  const written = address.includes("://") ? address : `http://${address}`;
  const url = URL.canParse(written) ? new URL(written) : undefined;
  if (url && ["http:", "https:"].includes(url.protocol) && !url.username) return url.origin;
  throw new InvalidArgumentError(`${address} is neither host:port nor an http or https URL`, "not_sent");
}

function warn(sessionId: string, notice: string): void {
  process.emitWarning(`session ${sessionId}: ${notice}`, "BrowserdNotice");
}
