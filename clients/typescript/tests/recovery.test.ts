import assert from "node:assert/strict";
import { test } from "node:test";
import { Code } from "@connectrpc/connect";
import { BrowserCrashedError, Client, type Session, UnreachableError } from "browserd";
import { address, client, formUrl, openForm, withoutDaemon } from "./daemon.js";
import { scriptedClient } from "./peers.js";

const CRASH: [Code, string] = [Code.Aborted, "BROWSER_CRASHED"];
const CUT = { correlationId: "cut", timeoutMs: 30_000 };

/** Kills Chrome while the call runs, on a page that has a dialog element until it is lost. */
async function cutOff<T>(call: (page: Session) => Promise<T>): Promise<T> {
  await using page = await client.session({ dedicatedBrowser: true });
  await page.navigate(formUrl);
  await page.executeJs("document.body.append(document.createElement('dialog'))");
  const chrome = (await page.getSession()).session?.browserPid;
  assert.ok(chrome);
  const running = call(page);
  for await (const event of page.watchEvents()) if (event.correlationId === CUT.correlationId) break;
  process.kill(chrome, "SIGKILL");
  return await running;
}

test("calls wait for a daemon that is away for three seconds", async () => {
  await using page = await openForm();
  const { click } = await withoutDaemon(async () => {
    const click = page.click("#count");
    await assert.rejects(new Client({ address, reconnectTimeoutMs: 3000 }).listSessions(), UnreachableError);
    return { click };
  });
  await click;
  assert.equal(await page.getText("#clicks"), "1");
});

test("a read that a crash cut off is repeated", async () => {
  const { notice } = await cutOff((page) => page.waitFor("dialog", { state: "detached", ...CUT }));
  assert.match(notice, /restored/);
});

test("what may act is not repeated after a crash", async (t) => {
  await assert.rejects(cutOff((page) => page.click("dialog", CUT)), BrowserCrashedError);
  await assert.rejects((await scriptedClient(t, [CRASH])).attach("a").waitFor({ script: "act()" }), BrowserCrashedError);
});

test("a read that always crashes is given up", async (t) => {
  await assert.rejects((await scriptedClient(t, [CRASH, CRASH, CRASH])).attach("a").getText("h1"), BrowserCrashedError);
});
