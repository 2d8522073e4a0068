// A real daemon and a site for its Chrome, for as long as the importing test file runs.

import { type ChildProcess, spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtemp, readFile, rm } from "node:fs/promises";
import { createServer } from "node:http";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { after } from "node:test";
import { Client, type Session } from "browserd";
import { listen } from "./peers.js";

const OFFLINE = "--chrome-arg=--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE localhost, EXCLUDE 127.0.0.1";

const site = createServer((request, response) => {
  const name = request.url?.startsWith("/done.html") ? "done.html" : "form.html";
  void readFile(join("../pages", name)).then((html) => response.setHeader("content-type", "text/html").end(html));
});
export const formUrl = `http://${await listen(site)}/form.html`;

const data = await mkdtemp(join(tmpdir(), "browserd-typescript"));
Object.assign(process.env, { BROWSERD_TOKEN: "test-token", BROWSERD_ALLOW_NETWORK: "127.0.0.0/8", RUST_LOG: "warn" });
let daemon: ChildProcess;
export const address = await start("0");
// So that no test can reach for the default address.
process.env.BROWSERD_ADDR = address;

export const client = new Client();

after(async () => {
  client.close();
  await stop();
  await rm(data, { recursive: true });
});

async function start(port: string): Promise<string> {
  const flags = [`--port=${port}`, "--max-sessions=4", `--data-dir=${data}`, OFFLINE];
  daemon = spawn(process.env.BROWSERD_BIN!, ["serve", ...flags], { stdio: ["ignore", "pipe", "inherit"] });
  const [greeting] = (await once(createInterface(daemon.stdout!), "line")) as [string];
  return greeting.split(" ").at(-1)!;
}

async function stop(): Promise<void> {
  daemon.kill();
  await once(daemon, "exit");
}

/** Stops the daemon, and starts it again on the same port once `meanwhile` has ended. */
export async function withoutDaemon<T>(meanwhile: () => Promise<T>): Promise<T> {
  await stop();
  try {
    return await meanwhile();
  } finally {
    await start(address.split(":").at(-1)!);
  }
}

export async function openForm(): Promise<Session> {
  const page = await client.session();
  await page.navigate(formUrl);
  return page;
}
