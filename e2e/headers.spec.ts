import { expect, test } from "./support/fixtures";

test("no page can be framed, and a screen runs only the scripts that carry its own fresh nonce", async ({ app }) => {
  const open = (path: string) => app.admin.request("GET", path);
  const pages = await Promise.all(["/runs", "/runs", "/emergency"].map(open));
  const policies = pages.map(({ headers }) => headers.get("content-security-policy") ?? "");
  for (const policy of policies) expect(policy).toContain("frame-ancestors 'none'");
  expect(policies[2]).toMatch(/^default-src 'none'(?!.*script-src)/);

  const [first, second] = policies.map((policy) => /script-src 'self' 'nonce-([^']+)';/.exec(policy)?.[1]);
  expect(first).not.toBe(second);
  const inline = pages[0].body.match(/<script(?![^>]* src=)[^>]*>/g) ?? [];
  expect(inline.length).toBeGreaterThan(0);
  for (const script of inline) expect(script).toContain(`nonce="${first}"`);
});
