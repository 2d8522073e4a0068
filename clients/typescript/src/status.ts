// Turns a failure on the wire into a typed error.

import { fromBinary } from "@bufbuild/protobuf";
import { BinaryReader, WireType } from "@bufbuild/protobuf/wire";
import { DurationSchema } from "@bufbuild/protobuf/wkt";
import { Code, ConnectError } from "@connectrpc/connect";
import { BrowserdError } from "./error.js";
import * as errors from "./gen/errors.js";

const KNOWN = Object.values(errors);
const KINDS = KNOWN.filter((known) => Object.hasOwn(known, "code"));
// Connect reports a broken connection under any of these, by how far the call had come.
const CONNECTION_CODES = [Code.Unavailable, Code.Aborted, Code.Canceled, Code.Internal, Code.InvalidArgument];

export function makeError(reason: string, message: string, input: string, code?: number): BrowserdError {
  const known = KNOWN.find((known) => known.reason === reason) ?? KINDS.find((kind) => kind.code === code);
  const error = new (known ?? BrowserdError)(message, input || "unknown");
  error.reason = reason || error.reason;
  return error;
}

export function fromConnectError(thrown: unknown, address: string): BrowserdError {
  const failure = ConnectError.from(thrown);
  const info = detail(failure, "google.rpc.ErrorInfo");
  if (!info && failure.rawMessage.startsWith("serialize binary")) {
    return new errors.InvalidArgumentError(failure.rawMessage, "not_sent");
  }
  if (!info && CONNECTION_CODES.includes(failure.code)) {
    const untrusted = failure.rawMessage.includes("certificate");
    const error = new errors.UnreachableError(
      untrusted
        ? `no secure connection to ${address}: ${failure.rawMessage}`
        : `no daemon answers at ${address}; start one with \`browserd serve\``,
      wasRefused(failure) ? "not_sent" : "unknown",
    );
    if (untrusted) error.permanent = true;
    // Hidden from the printed error, which should stay short.
    return Object.defineProperty(error, "cause", { get: () => failure });
  }
  const input = fields(info, 3).find((entry) => text(entry, 1) === "input");
  const error = makeError(text(info, 1), failure.rawMessage, text(input, 2), failure.code);
  for (const encoded of fields(detail(failure, "google.rpc.RetryInfo"), 1)) {
    const delay = fromBinary(DurationSchema, encoded);
    error.retryAfterMs = Number(delay.seconds) * 1000 + delay.nanos / 1e6;
  }
  return error;
}

/** No connection was made, so the call cannot have been sent. */
function wasRefused(failure: unknown): boolean {
  return failure instanceof Error && (("code" in failure && failure.code === "ECONNREFUSED") || wasRefused(failure.cause));
}

function detail(failure: ConnectError, type: string): Uint8Array | undefined {
  return failure.details.flatMap((detail) => ("type" in detail && detail.type === type ? [detail.value] : []))[0];
}

/** The strings or messages under one field number. Three fields are not worth a dependency on Google's protos. */
function fields(message: Uint8Array | undefined, number: number): Uint8Array[] {
  const reader = new BinaryReader(message ?? new Uint8Array());
  const found = [];
  while (reader.pos < reader.len) {
    const [field, type] = reader.tag();
    if (field === number && type === WireType.LengthDelimited) found.push(reader.bytes());
    else reader.skip(type, field);
  }
  return found;
}

function text(message: Uint8Array | undefined, number: number): string {
  return new TextDecoder().decode(fields(message, number)[0]);
}
