import assert from "node:assert/strict";
import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtemp, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { test } from "node:test";
import { Client } from "browserd";

test("only a trusted certificate will do", async (t) => {
  const cwd = await mkdtemp(join(tmpdir(), "browserd-tls"));
  execFileSync("../make-certificate.sh", [cwd]);
  const flags = ["--port=0", "--data-dir=data", "--tls-cert=cert.pem", "--tls-key=key.pem"];
  const daemon = spawn(process.env.BROWSERD_BIN!, ["serve", ...flags], { cwd, stdio: ["ignore", "pipe", "ignore"] });
  t.after(async () => {
    daemon.kill();
    await once(daemon, "exit");
    await rm(cwd, { recursive: true });
  });
  const [greeting] = (await once(createInterface(daemon.stdout), "line")) as [string];
  const address = `https://${greeting.split(" ").at(-1)!}`;

  using trusting = new Client({ address, tlsCa: join(cwd, "cert.pem") });
  await trusting.listSessions();
  using wary = new Client(address);
  // The signal ends a wait as if for a restart.
  await assert.rejects(wary.listSessions({ signal: AbortSignal.timeout(20_000) }), /no secure connection/);
});
