// Stand-ins for what a healthy daemon on a healthy network never does.

import assert from "node:assert/strict";
import { once } from "node:events";
import http2 from "node:http2";
import { type AddressInfo, connect, createServer, type Server } from "node:net";
import type { TestContext } from "node:test";
import { BinaryWriter, WireType } from "@bufbuild/protobuf/wire";
import type { Code } from "@connectrpc/connect";
import { Client, type ClientOptions } from "browserd";

export const LOST = "lose-this-reply";

type Refusal = [code: Code, reason: string];

export async function listen(server: Server): Promise<string> {
  await once(server.listen(0, "127.0.0.1").unref(), "listening");
  return `127.0.0.1:${(server.address() as AddressInfo).port}`;
}

/** A client whose connection is cut in place of the first reply that contains LOST. Insists that one came. */
export async function lossyClient(t: TestContext, upstream: string): Promise<Client> {
  let dropped = false;
  const { hostname, port } = new URL(`http://${upstream}`);
  const proxy = createServer((near) => {
    const daemon = connect(Number(port), hostname);
    near.on("close", () => daemon.destroy()).on("error", () => undefined);
    near.pipe(daemon).on("error", () => near.destroy());
    daemon.on("data", (data) => {
      if (dropped || !data.includes(LOST)) return void near.write(data);
      dropped = true;
      near.destroy();
    });
  });
  const client = new Client(await listen(proxy));
  t.after(() => {
    client.close();
    assert.ok(dropped);
  });
  return client;
}

/** A client that gets these answers in order, whatever it asks. Insists that all were asked for. */
export async function scriptedClient(
  t: TestContext,
  answers: (Uint8Array | Refusal)[],
  options: ClientOptions = {},
): Promise<Client> {
  const server = http2.createServer((_, response) => {
    const answer = answers.shift() ?? assert.fail("asked too often");
    const header = Buffer.alloc(5);
    response.setHeader("content-type", "application/grpc");
    response.addTrailers(Array.isArray(answer) ? refusal(...answer) : { "grpc-status": 0 });
    header.writeUInt32BE(answer.length, 1);
    response.end(Array.isArray(answer) ? "" : Buffer.concat([header, answer]));
  });
  const client = new Client({ ...options, address: await listen(server) });
  t.after(() => {
    client.close();
    assert.deepEqual(answers, []);
  });
  return client;
}

function refusal(code: Code, reason: string): Record<string, string | number> {
  const detail = (type: string, value: Buffer) => field(3, field(1, `type.googleapis.com/google.rpc.${type}`), field(2, value));
  const status = Buffer.concat([
    varint(1, code),
    detail("ErrorInfo", Buffer.concat([field(1, reason), field(3, field(1, "input"), field(2, "not_sent"))])),
    detail("RetryInfo", field(1, varint(2, 1_000_000))),
  ]);
  return { "grpc-status": code, "grpc-status-details-bin": status.toString("base64") };
}

function field(number: number, ...parts: (string | Buffer)[]): Buffer {
  const content = Buffer.concat(parts.map((part) => Buffer.from(part)));
  return Buffer.from(new BinaryWriter().tag(number, WireType.LengthDelimited).bytes(content).finish());
}

function varint(number: number, value: number): Buffer {
  return Buffer.from(new BinaryWriter().tag(number, WireType.Varint).int32(value).finish());
}
