// Fills in a form. Usage: node quick-start.js URL_OF_FORM_HTML

import { Client, ElementNotFoundError } from "browserd";

await using page = await new Client().session();
await page.navigate(process.argv[2]!);
await page.fill("label=Name", "Ada");
await page.type("label=Email", "ada@example.com");
await page.fill("placeholder=City", "London");
await page.select("label=Country", "United States");
await page.check("label=I agree");
await page.click("text=Create account");
console.log(await page.getText("#summary"));

try {
  await page.click("text=Sign out", { timeoutMs: 2000 });
} catch (error) {
  if (!(error instanceof ElementNotFoundError)) throw error;
  console.log(error.reason, error.message);
}
