// Where the daemon is, and the connections to it.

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
  /** How long a call waits for a daemon that does not answer, as during a restart. Default: 30 s. */
  reconnectTimeoutMs?: number | undefined;
  /** Called when something happened to a session unasked, such as a crash. Default: a process warning. */
  onNotice?: ((sessionId: string, notice: string) => void) | undefined;
}

// Twice the daemon's limit, which counts a reply's content and not its framing.
const MAX_REPLY_BYTES = 128 << 20;
// The daemon serves 200 calls at a time on one connection, and HTTP/2 makes any more wait unseen.
const CALLS_PER_CHANNEL = 100;

/** One HTTP/2 connection, and how many calls are using it. */
interface Channel {
  sockets: Http2SessionManager;
  transport: Transport;
  calls: number;
}

export class Connection {
  readonly address: string;
  readonly headers: Record<string, string>;
  readonly poolTimeoutMs: number;
  readonly reconnectTimeoutMs: number;
  readonly onNotice: (sessionId: string, notice: string) => void;
  closed = false;
  private readonly baseUrl: string;
  private readonly trusted: { ca?: Buffer };
  private readonly channels: Channel[] = [];

  constructor(options: ClientOptions) {
    this.address = options.address || process.env.BROWSERD_ADDR || "localhost:4444";
    const token = (options.token ?? process.env.BROWSERD_TOKEN ?? "").trim();
    if (/[^ -~]/.test(token)) throw new InvalidArgumentError("a token is one line of ASCII", "not_sent");
    this.headers = token ? { authorization: `Bearer ${token}` } : {};
    this.poolTimeoutMs = options.poolTimeoutMs ?? 600_000;
    this.reconnectTimeoutMs = options.reconnectTimeoutMs ?? 30_000;
    this.onNotice = options.onNotice ?? warn;
    this.baseUrl = origin(this.address);
    const certificates = this.baseUrl.startsWith("https:") && (options.tlsCa || process.env.BROWSERD_TLS_CA);
    this.trusted = certificates ? { ca: readFileSync(certificates) } : {};
  }

  /** Lends a transport that has room for one more call. Call `release` when the call has ended. */
  borrow(): { transport: Transport; release: () => void } {
    const channel = this.channels.find(({ calls }) => calls < CALLS_PER_CHANNEL) ?? this.addChannel();
    channel.calls++;
    return { transport: channel.transport, release: () => void channel.calls-- };
  }

  close(): void {
    this.closed = true;
    for (const { sockets } of this.channels) sockets.abort();
  }

  private addChannel(): Channel {
    const { baseUrl } = this;
    const sockets = new Http2SessionManager(
      baseUrl,
      // Calls have no deadline of their own, so pings have to find a dead connection.
      { pingIntervalMs: 30_000 },
      // In megabytes. At Node's default of 10, one large upload makes the connection refuse other calls.
      { maxSessionMemory: 1024, ...this.trusted },
    );
    const transport = createGrpcTransport({ baseUrl, sessionManager: sockets, readMaxBytes: MAX_REPLY_BYTES });
    const channel = { sockets, transport, calls: 0 };
    this.channels.push(channel);
    return channel;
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
