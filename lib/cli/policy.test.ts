import { mkdirSync, readFileSync, renameSync, rmSync, writeFileSync } from "node:fs";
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

test("a folder is pulled and pushed whole: all of it is saved, or none", async () => {
  const { admin, clientEnv, store } = await testServer();
  await admin.addAgent("eu/ada", undefined, ["pay"]);
  await admin.addAgent("bo", { maxCycles: 5 });
  await admin.ok("PUT", "/v1/agents/eu%2Fada/policy", { maxCycles: 40 });
  const folder = join(store.dataFolder, "policies/");
  const write = (name: string, text: string) => writeFileSync(join(folder, name), text);
  const push = (...args: string[]) => runCli(["policy", "push", folder, ...args], clientEnv);
  const inUse = async () => (await admin.ok("GET", "/v1/policies")).policies;

  await runCli(["policy", "pull", folder], clientEnv);
  expect(readFileSync(join(folder, "agents/eu%2Fada.yaml"), "utf8")).toBe("baseVersion: 1\nmaxCycles: 40\n");
  rmSync(join(folder, "agents/bo.yaml"));
  mkdirSync(join(folder, "Tags"));
  write("Tags/pay.YML", "maxCycles: 20");
  write("README.md", "Our policies");
  write("agents/typo.yaml", "{}");
  expect(await push()).toMatchObject({ code: 2, stderr: expect.stringContaining('no agent "typo"') });
  renameSync(join(folder, "agents/typo.yaml"), join(folder, "bo.yaml"));
  expect(await push()).toMatchObject({ code: 2, stderr: expect.stringContaining("not clear whose policy") });
  rmSync(join(folder, "bo.yaml"));
  expect(await inUse()).toHaveLength(2);

  expect(await push()).toMatchObject({ code: 0, stderr: expect.stringContaining("no file for the policy of bo") });
  expect((await push("--prune")).stdout).toContain("Saved version 2 of the policy of bo.");
  expect(await inUse()).toEqual([
    { tag: "pay", version: 1 },
    { agent: "eu/ada", version: 1 },
  ]);
});
