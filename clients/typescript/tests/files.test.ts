import assert from "node:assert/strict";
import { mkdtemp, readdir, readFile, rm, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { test, type TestContext } from "node:test";
import { FileNotFoundError, step } from "browserd";
import { openForm } from "./daemon.js";

async function makeFolder(t: TestContext): Promise<string> {
  const folder = await mkdtemp(join(tmpdir(), "browserd-files"));
  t.after(() => rm(folder, { recursive: true }));
  return folder;
}

test("an upload takes paths", async (t) => {
  const uploaded = "Promise.all([...document.querySelector('input').files].map(async f => f.name + await f.text()))";
  const path = join(await makeFolder(t), "a.txt");
  await using page = await openForm();
  await page.setContent("<input type=file multiple>");
  await assert.rejects(page.upload("input", path), { code: "ENOENT" });
  await writeFile(path, "1");
  await page.upload("input", [path, { name: "b.txt", text: "2" }]);
  assert.deepEqual(await page.executeJs(uploaded), ["a.txt1", "b.txt2"]);
  await page.upload("input", path);
  assert.deepEqual(await page.executeJs(uploaded), ["a.txt1"]);
});

test("pictures and documents are saved", async (t) => {
  const folder = await makeFolder(t);
  await using page = await openForm();
  await page.screenshot({ path: join(folder, "a.png") });
  await page.batch([step.screenshot({ path: join(folder, "b.JPG") }), step.pdf({ path: join(folder, "c.pdf") })]);
  for (const [name, start] of Object.entries({ "a.png": "\x89PN", "b.JPG": "\xff\xd8\xff", "c.pdf": "%PD" })) {
    assert.equal((await readFile(join(folder, name), "latin1")).slice(0, 3), start);
  }
});

test("a download is saved whole or not at all", async (t) => {
  const folder = await makeFolder(t);
  await using page = await openForm();
  await page.executeJs(`void document.body.append(Object.assign(document.createElement('a'),
    {href: URL.createObjectURL(new Blob(['x'.repeat(600000)])), download: 'x.txt', id: 'save', text: 'Save'}))`);
  await page.click("#save", { waitForDownload: true });
  assert.equal((await page.saveDownload(join(folder, "a"))).name, "x.txt");
  await assert.rejects(page.saveDownload(join(folder, "a"), { downloadId: "absent" }), FileNotFoundError);
  assert.equal((await readFile(join(folder, "a"))).length, 600_000);
  assert.deepEqual(await readdir(folder), ["a"]);
});
