import assert from "node:assert/strict";
import { execFile } from "node:child_process";
import { test } from "node:test";
import { promisify } from "node:util";
import { FileNotFoundError, InvalidArgumentError, step } from "browserd";
import { client, formUrl, openForm } from "./daemon.js";

async function runExample(name: string): Promise<string[]> {
  const { stdout } = await promisify(execFile)(process.execPath, [`build/examples/${name}.js`, formUrl]);
  return stdout.trim().split("\n");
}

test("the quick start fills the form and reports a missed selector", async () => {
  const [summary, missed] = await runExample("quick-start");
  assert.equal(summary, "Ada|ada@example.com|London|US|on");
  assert.match(missed!, /^ELEMENT_NOT_FOUND/);
});

test("fifty jobs share a pool of four", async () => {
  const expected = Array.from({ length: 50 }, (_, job) => `user${job}|||DE`);
  assert.deepEqual(await runExample("many-sessions"), expected);
  assert.deepEqual((await client.listSessions()).sessions, []);
});

test("reads return plain values, and call the whole reply", async () => {
  await using page = await openForm();
  assert.equal((await page.getText("h1")) satisfies string, "Sign up");
  assert.equal(await page.getAttribute("h1", "lang"), null);
  assert.deepEqual(await page.executeJs("({a: [1, null]})"), { a: [1, null] });
  assert.equal((await page.call(step.executeJs("1"))).receipt?.title, "Sign up");
});

test("optional positions may be left out", async () => {
  await using page = await openForm();
  await page.type("#name", "a");
  await page.type("b", { strict: true });
  await page.type("cx", { selector: "#name" });
  await page.keyPress("Backspace");
  // @ts-expect-error A missing text must not make the selector the text.
  await assert.rejects(page.type("#name", undefined), /text is required/);
  assert.equal(await page.getValue("#name"), "abc");
  assert.equal((await page.screenshot({ maxWidth: 100 })).width, 100);
});

test("false and empty differ from absent", async () => {
  await using page = await openForm();
  await page.check("#terms");
  await page.check("#terms", { checked: false });
  await page.setAttribute("h1", "lang", "");
  assert.equal(await page.executeJs("terms.checked"), false);
  assert.equal(await page.getAttribute("h1", "lang"), "");
});

test("wrong arguments are named", async () => {
  await using page = await openForm();
  // @ts-expect-error The option is timeoutMs.
  await assert.rejects(page.click("h1", { timeout: 1 }), /click: there is no option timeout/);
  await assert.rejects(page.click("h1", { timeoutMs: -1 }), InvalidArgumentError);
});

test("the type checker knows the words", async () => {
  await using page = await openForm();
  // @ts-expect-error The word is visible.
  await assert.rejects(page.waitFor("h1", { state: "visibel" }), /visibel/);
});

test("a field may be a selector", async () => {
  await using page = await openForm();
  const { records } = await page.extract("form", { fields: { button: "button", id: { selector: "select", attribute: "id" } } });
  assert.deepEqual(records, [{ button: "Create account", id: "country" }]);
});

test("forks act on their own", async () => {
  await using page = await openForm();
  await page.fill("#name", "Ada");
  const forks = await page.fork(2);
  await using first = forks[0]!;
  await using second = forks[1]!;
  await first.fill("#name", "Grace");
  assert.deepEqual([await first.getValue("#name"), await second.getValue("#name")], ["Grace", "Ada"]);
});

test("a batch gives each step its result", async () => {
  await using page = await openForm();
  const count = step.click("#count");
  const [click, , clicks] = await page.batch([count, count, step.getText("#clicks")]);
  assert.equal(click.receipt?.element?.name, "Count");
  assert.equal(clicks satisfies string, "2");
});

test("a failed batch throws the error of its step", async () => {
  await using page = await openForm();
  const batch = page.batch([step.getText("h1"), step.executeJs("throw 1"), step.click("#count")]);
  await assert.rejects(batch, { name: "ScriptFailedError", step: 2, results: ["Sign up"] });
});

test("a reply of sixty megabytes arrives", async () => {
  await using page = await openForm();
  const steps = Array.from({ length: 10 }, () => step.executeJs<string>("'x'.repeat(6e6)", { timeoutMs: 120_000 }));
  assert.equal((await page.batch(steps, { timeoutMs: 300_000 })).join("").length, 60_000_000);
});

test("a stream is an async iterator", async () => {
  await using page = await openForm();
  await page.executeJs(`void document.body.append(Object.assign(document.createElement('a'),
    {href: URL.createObjectURL(new Blob(['x'.repeat(600000)])), download: 'x.txt', id: 'save', text: 'Save'}))`);
  await page.click("#save", { settle: true });
  for await (const piece of page.readDownload()) {
    assert.equal(piece.download?.name, "x.txt");
    break;
  }
  let size = 0;
  for await (const piece of page.readDownload()) size += piece.data.length;
  assert.equal(size, 600_000);
  await assert.rejects(page.readDownload("absent").next(), FileNotFoundError);
});

test("a signal ends the wait for a call", async () => {
  await using page = await openForm();
  const controller = new AbortController();
  const waiting = page.waitFor("#never", { signal: controller.signal });
  controller.abort(new Error("enough"));
  await assert.rejects(waiting, /enough/);
});
