import { Api } from "@/lib/testing/api";
import { startNode } from "@/lib/testing/processes";
import { PROVIDER_KEY, startUpstream, wholeOf } from "@/lib/testing/ways-in/upstream";
import { expect, expectAccessible, PHONE, test, visit } from "./support/fixtures";

const AGENT = `import OpenAI from "openai";
await new OpenAI().chat.completions.create({ model: "m", messages: [{ role: "user", content: "Is anyone there?" }] });`;

// A snippet's path to the command line comes from where the dashboard's process was started.
test("an admin sets an upstream, adds an agent by the proxy, and sees its first step confirmed", {
  tag: "@own-processes",
}, async ({ app, page }) => {
  const upstream = await startUpstream();
  try {
    await app.signIn(page);
    await visit(page, "/upstreams");
    await page.getByRole("button", { name: "Add an upstream" }).click();
    await page.getByLabel("Address").fill(`${upstream.url}/v1`);
    await page.getByLabel("Provider's key").fill(PROVIDER_KEY);
    await page.keyboard.press("Enter");
    await expect(page.getByText("Stored, encrypted")).toBeVisible();
    upstream.script.push(wholeOf({ data: [] }));
    await page.getByRole("button", { name: "Test" }).click();
    await page.getByRole("button", { name: "Test it" }).click();
    await expect(page.getByText("It answered the request for its list of models.")).toBeVisible();
    await visit(page, "/upstreams");
    expect(await page.content()).not.toContain(PROVIDER_KEY);
    await expectAccessible(page);

    await page.setViewportSize(PHONE);
    await visit(page, "/agents");
    await page.getByRole("button", { name: "Add an agent" }).click();
    const dialog = page.getByRole("dialog");
    await dialog.getByLabel("Name").fill("support");
    await page.keyboard.press("Enter");
    const snippet = dialog.getByRole("figure", { name: "Snippet" }).locator("pre");
    await dialog.getByRole("button", { name: "Claude Code" }).click();
    await expect(snippet).toContainText(`${process.cwd()}/bin/checksix.js`);
    await dialog.getByRole("button", { name: "Anthropic proxy" }).click();
    await expect(dialog.getByText("No anthropic upstream is set")).toBeVisible();
    await dialog.getByRole("button", { name: "OpenAI proxy", exact: true }).click();
    await expect(dialog.getByText("Waiting for the first step.")).toBeVisible();
    await expectAccessible(page);

    const settings = [...(await snippet.innerText()).matchAll(/export (\w+)=(\S+)/g)].map((match) => match.slice(1));
    expect(Object.fromEntries(settings).OPENAI_BASE_URL).toBe(`${app.url}/proxy/openai/v1`);
    // The client sends it again.
    upstream.script.push(wholeOf({ error: { message: "Slow down." } }, 429));
    expect(await startNode(["--input-type=module"], Object.fromEntries(settings), AGENT).exited).toBe(0);
    await expect(dialog.getByText("The first step has arrived")).toBeVisible();
    await dialog.getByRole("link", { name: "Open the run" }).click();
    await expect(page.getByText("Is anyone there?")).toBeVisible();
    await expect(page.getByText("The upstream openai answered 429. Slow down.")).toBeVisible();

    await visit(page, "/agents/support");
    await page.getByRole("button", { name: "Add a key" }).click();
    await dialog.getByRole("button", { name: "Add", exact: true }).click();
    const newKey = await dialog.getByRole("figure", { name: "Key" }).locator("pre").innerText();
    const oldKey = Object.fromEntries(settings).OPENAI_API_KEY;
    const step = { run: "rotation", stage: "observe", content: "Hello." };
    await new Api(app.url, oldKey).ok("POST", "/v1/steps", { ...step, id: "old" });
    await expect(dialog.getByText("The new key has not been used yet")).toBeVisible();
    await new Api(app.url, newKey).ok("POST", "/v1/steps", { ...step, id: "new" });
    await expect(dialog.getByText("Connected with the new key")).toContainText(oldKey.slice(-4));
  } finally {
    upstream.close();
  }
});
