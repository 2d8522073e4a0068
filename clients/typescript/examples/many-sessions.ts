// Runs 50 jobs side by side, each in a session of its own. Usage: node many-sessions.js URL_OF_FORM_HTML

import { Client } from "browserd";

const client = new Client();

async function signUp(url: string, name: string): Promise<string> {
  // Waits for a place while the daemon's pool is full.
  await using page = await client.session();
  await page.navigate(url);
  await page.fill("label=Name", name);
  await page.click("text=Create account");
  return await page.getText("#summary");
}

const summaries = await Promise.all(Array.from({ length: 50 }, (_, job) => signUp(process.argv[2]!, `user${job}`)));
console.log(summaries.join("\n"));
