import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { runCli } from "@/lib/testing/processes";
import { scratchStore, testServer } from "@/lib/testing/server";

test("a pulled file can be edited and pushed, until someone else saves first", async () => {
  const { admin, clientEnv, store } = await testServer();
  await admin.addAgent("ada", { maxCycles: 40 });
  const file = join(store.dataFolder, "ada.yaml");
  const policy = (...args: string[]) => runCli(["policy", ...args, file, "--agent", "ada"], clientEnv);
  const inForce = () => admin.ok("GET", "/v1/agents/ada/policy");

  await policy("pull");
  writeFileSync(file, `# Kept in git\n${readFileSync(file, "utf8").replace("40", "60")}`);
  expect(await policy("push")).toMatchObject({ code: 0, stdout: expect.stringContaining("+ maxCycles: 60") });
  expect(readFileSync(file, "utf8")).toBe("# Kept in git\nbaseVersion: 2\nmaxCycles: 60\n");
  expect((await policy("push")).stdout).toContain("Nothing to save");

  await admin.ok("PUT", "/v1/agents/ada/policy", { mode: "watch" });
  expect(await policy("push")).toMatchObject({ code: 1, stderr: expect.stringContaining("is at version 3") });
  expect((await policy("push", "--force", "--dry-run")).stdout).toContain("- mode: watch");
  expect(await inForce()).toMatchObject({ version: 3 });
  await policy("push", "--force");
  expect(await inForce()).toMatchObject({ version: 4, policy: { maxCycles: 60 } });
});

test("check needs no server, reads a file from Windows, and gives the line of each fault", async () => {
  const { dataFolder } = await scratchStore();
  const [good, bad] = [join(dataFolder, "good.json"), join(dataFolder, "bad.yaml")];
  writeFileSync(good, '\uFEFF{\r\n\t"maxCycles": 5\r\n}\r\n');
  writeFileSync(bad, "mode: watch\nbudget:\n  dollars: 5\n");
  const { code, stdout } = await runCli(["policy", "check", good, bad]);
  expect(code).toBe(1);
  expect(stdout).toContain("good.json is valid.");
  expect(stdout).toContain("bad.yaml: line 3: budget.dollars: is not a known field.");
  expect((await runCli(["policy", "check", join(dataFolder, "none.yaml")])).code).toBe(2);
});
