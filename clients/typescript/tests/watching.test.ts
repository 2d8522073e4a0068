import assert from "node:assert/strict";
import { test } from "node:test";
import { timestampMs } from "@bufbuild/protobuf/wkt";
import { SessionNotFoundError } from "browserd";
import { openForm } from "./daemon.js";

test("events are iterated until the session closes", async () => {
  await using page = await openForm();
  const types: string[] = [];
  for await (const event of page.watchEvents({ afterSequence: 1 })) {
    types.push(event.type);
    await page.close();
  }
  assert.deepEqual(types, ["navigation", "action_finished"]);
  await assert.rejects(page.watchScreen().next(), SessionNotFoundError);
});

test("more streams than one connection takes hold up no call", async () => {
  await using page = await openForm();
  const signal = AbortSignal.timeout(60_000);
  const streams = Array.from({ length: 250 }, () => page.watchEvents({ signal }));
  await Promise.all(streams.map((stream) => stream.next()));
  assert.equal(await page.getText("h1", { signal }), "Sign up");
  await Promise.all(streams.map((stream) => stream.return()));
});

test("a slow loop skips to the newest frame", async () => {
  await using page = await openForm();
  await page.executeJs("let n = 0; setInterval(() => document.querySelector('h1').textContent = n++, 10); 0");
  const slow = page.watchScreen({ maxWidth: 160 });
  assert.equal((await slow.next()).value?.width, 160);
  const times: number[] = [];
  for await (const frame of page.watchScreen({ maxWidth: 160 })) if (times.push(timestampMs(frame.time!)) === 20) break;
  assert.ok(timestampMs((await slow.next()).value!.time!) > times[5]!);
  await slow.return();
});
