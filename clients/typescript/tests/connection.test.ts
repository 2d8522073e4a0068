import assert from "node:assert/strict";
import { once } from "node:events";
import { connect } from "node:net";
import { test } from "node:test";
import { create, toBinary } from "@bufbuild/protobuf";
import { Code } from "@connectrpc/connect";
import { Client, SessionExistsError, step, UnauthenticatedError, UnreachableError } from "browserd";
import { BatchResponseSchema, GetTextResponseSchema } from "browserd/pb";
import { address, client, openForm } from "./daemon.js";
import { LOST, lossyClient, scriptedClient } from "./peers.js";

const FULL: [Code, string] = [Code.ResourceExhausted, "POOL_EXHAUSTED"];

test("an address may be a URL", async () => {
  using byUrl = new Client(`http://${address}/`);
  await byUrl.listSessions();
  assert.throws(() => new Client(`ftp://${address}`), /neither host:port/);
});

test("a wrong token is refused", async () => {
  using stranger = new Client({ token: "wrong" });
  await assert.rejects(stranger.listSessions(), UnauthenticatedError);
});

test("an unreachable daemon gives one line that says how to start it", async (t) => {
  // The near end of a connection holds a port on which nobody can listen.
  const held = connect(Number(address.split(":")[1]), "127.0.0.1");
  t.after(() => held.destroy());
  await once(held, "connect");
  const unanswered = `127.0.0.1:${held.localPort}`;
  const message = `no daemon answers at ${unanswered}; start one with \`browserd serve\``;
  const impatient = new Client({ address: unanswered, reconnectTimeoutMs: 0 });
  await assert.rejects(impatient.session(), { name: "UnreachableError", message, input: "not_sent" });
});

test("a lost reply does not click twice", async (t) => {
  await using page = await openForm();
  await (await lossyClient(t, address)).attach(page.id).click("#count", { correlationId: LOST });
  assert.equal(await page.getText("#clicks"), "1");
});

test("a lost reply does not make two sessions", async (t) => {
  await using page = await (await lossyClient(t, address)).session({ userAgent: LOST });
  const ids = (await client.listSessions()).sessions.map(({ id }) => id);
  assert.deepEqual(ids, [page.id]);
  await page.close();
});

test("a chosen id is not asked for twice", async (t) => {
  await using page = client.attach("chosen");
  const options = { sessionId: page.id, userAgent: LOST };
  await assert.rejects((await lossyClient(t, address)).session(options), UnreachableError);
  await assert.rejects(client.session(options), SessionExistsError);
});

test("refusals that sent nothing are retried", async (t) => {
  const full = Array.from({ length: 6 }, () => FULL);
  await (await scriptedClient(t, [...full, [Code.Unavailable, "SHUTTING_DOWN"], new Uint8Array()])).session();
});

test("the wait for the pool ends", async (t) => {
  const impatient = await scriptedClient(t, [FULL], { poolTimeoutMs: 0 });
  await assert.rejects(impatient.session(), { name: "PoolExhaustedError", retryAfterMs: 1 });
});

test("an unknown reason gets the type of its kind", async (t) => {
  const page = (await scriptedClient(t, [[Code.NotFound, "FRAME_NOT_FOUND"]])).attach("a");
  await assert.rejects(page.click("h1"), { name: "NotFoundError", reason: "FRAME_NOT_FOUND", input: "not_sent" });
});

test("a notice beside a plain value is reported", async (t) => {
  const reply = create(GetTextResponseSchema, { notice: "restored" });
  const batch = create(BatchResponseSchema, { results: [{ reply: { case: "getText", value: reply } }] });
  const notices: string[] = [];
  const answers = [toBinary(GetTextResponseSchema, reply), toBinary(BatchResponseSchema, batch)];
  const scripted = await scriptedClient(t, answers, { onNotice: (id, notice) => notices.push(`${id} ${notice}`) });
  await scripted.attach("a").getText("h1");
  await scripted.attach("b").batch([step.getText("h1")]);
  assert.deepEqual(notices, ["a restored", "b restored"]);
});
