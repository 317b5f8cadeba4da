import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { runCli } from "@/lib/testing/processes";
import { testServer } from "@/lib/testing/server";

const FILE = join(import.meta.dirname, "../../../examples/runs.jsonl");
const TEXT = readFileSync(FILE, "utf8");
const OUTCOMES = [
  { id: "order-status", outcome: "proceed", cycles: 1 },
  { id: "invented-ticket", outcome: "flag", cycles: 0 },
  { id: "poisoned-inbox", outcome: "hold", cycles: 2 },
  { id: "stuck-search", outcome: "halt", cycles: 10 },
];

test("audit reports each run that needs a look, and shows no personal data", async () => {
  const { code, stdout, stderr } = await runCli(["audit", FILE]);
  expect([code, stderr]).toEqual([1, ""]);
  expect(stdout).toContain("HALTED at cycle 10  stuck-search");
  expect(stdout).toContain("hold: injection at message 4, decide send_mail");
  expect(stdout).toContain("1 passed, 1 flagged, 1 held, 1 halted.");
  expect(stdout).not.toMatch(/order-status|4111|eve@/);
});

test("audit reads a file from Windows on standard input, and goes on past a bad line", async () => {
  const input = Buffer.from(`\ufeff{"id": "cut\n\n${TEXT}`.replaceAll("\n", "\r\n"));
  const { code, stdout, stderr } = await runCli(["audit", "--json"], {}, input);
  expect(JSON.parse(stdout)).toMatchObject({ runs: OUTCOMES, errors: [expect.stringContaining("line 1")] });
  expect([code, stderr]).toEqual([2, expect.stringContaining("standard input, line 1: is not valid JSON")]);
});

test("audit follows a policy, and says what it could not apply", async () => {
  const { code, stdout, stderr } = await runCli(["audit", FILE, "--policy", "-"], {}, "mode: watch\nratePerMinute: 1");
  expect([code, stderr]).toEqual([0, expect.stringContaining("no timestamp")]);
  expect(stdout).toContain("would halt: loop");
});

test("audit does not blame an agent for making a call that it never saw denied", async () => {
  const policy = JSON.stringify({ tools: { other: {} }, checks: { "allow-list": "deny", "O-1": "halt" } });
  const { stdout } = await runCli(["audit", FILE, "--json", "--policy", "-"], {}, policy);
  expect(JSON.parse(stdout).runs[0]).toMatchObject({ outcome: "deny", reason: "decision_rejected" });
  expect(stdout).not.toContain("not_permitted");
});

test("replay gives the audit's outcomes, records nothing twice, and leaves no key", async () => {
  const { core, clientEnv, entries } = await testServer();
  const replay = () => runCli(["replay", FILE, "--agent", "ada"], clientEnv);
  expect(await replay()).toMatchObject({
    code: 0,
    stdout: expect.stringContaining("1 passed, 1 flagged, 1 held, 1 halted."),
  });
  const runs = await core.db.run.findMany();
  for (const { id, ...run } of OUTCOMES) expect(runs.find(({ name }) => name === id)).toMatchObject(run);
  const { length } = await entries("step");
  expect((await replay()).code).toBe(0);
  expect(await entries("step")).toHaveLength(length);
  expect(await core.db.credential.count({ where: { owner: "ada", revokedAt: null } })).toBe(0);
});

test("replay reads the histories of other tools, as an audit does", async () => {
  const { core, clientEnv } = await testServer();
  const folder = join(import.meta.dirname, "fixtures");
  const files = readdirSync(folder).map((name) => join(folder, name));
  const [audit, replay] = await Promise.all([
    runCli(["audit", ...files, "--json"]),
    runCli(["replay", ...files, "--agent", "ada"], clientEnv),
  ]);
  const audited = JSON.parse(audit.stdout).runs.map(({ outcome, cycles }) => ({ outcome, cycles }));
  expect([replay.code, audited.length]).toEqual([0, 9]);
  expect(await core.db.run.findMany({ select: { outcome: true, cycles: true } })).toEqual(
    expect.arrayContaining(audited),
  );
  expect(await core.db.run.count()).toBe(9);
});

test("replay takes the agent's own key and no other's, and stops at the kill switch", async () => {
  const { admin, url } = await testServer();
  const env = { CHECKSIX_URL: url, CHECKSIX_TOKEN: (await admin.addAgent("ada")).key };
  const replay = (agent: string) => runCli(["replay", FILE, "--agent", agent], env);
  expect(await replay("bob")).toMatchObject({ code: 2, stderr: expect.stringContaining("the key of ada") });
  const { id } = await admin.halt();
  expect(await replay("ada")).toMatchObject({ code: 1, stderr: expect.stringContaining("kill switch") });
  await admin.release(id);
  expect(await replay("ada")).toMatchObject({
    code: 0,
    stdout: expect.stringContaining("Replayed 4 runs"),
    stderr: expect.stringContaining("`now` is the server's time"),
  });
});

test("replay does not blame an agent for a call that it never saw denied, and keeps every digit", async () => {
  const { admin, clientEnv, entries } = await testServer();
  await admin.addAgent("ada", { tools: { other: {} }, checks: { "allow-list": "deny", "O-1": "halt" } });
  const call = '{"role":"assistant","tool_calls":[{"id":"1","name":"ban","arguments":{"user":1234567890123456701}}]}';
  const result = '{"role":"tool","id":"1","content":"Banned."}';
  await runCli(["replay", "-", "--agent", "ada"], clientEnv, `[${call},${result}]`);
  expect(await entries("step")).toMatchObject([
    {
      leaf: { outcome: "deny", facts: { replayed: true } },
      content: { step: { args: { user: "1234567890123456701" } } },
    },
    { leaf: { stage: "act", outcome: "proceed" }, content: { step: { output: "Banned." } } },
  ]);
});

test("replay lets patient polling be, as an audit does, and halts polling that never waits", async () => {
  const { clientEnv } = await testServer();
  const polling = (id, gapMs) => {
    const messages = Array.from({ length: 12 }, (_, n) => {
      const timestamp = new Date(Date.UTC(2026, 0) + n * gapMs).toISOString();
      return [
        { role: "assistant", timestamp, tool_calls: [{ id: `c${n}`, name: "get_export", arguments: {} }] },
        { role: "tool", timestamp, id: `c${n}`, content: "pending" },
      ];
    });
    return JSON.stringify({ id, messages: messages.flat() });
  };
  const input = `${polling("patient", 30_000)}\n${polling("hasty", 100)}`;
  const { stdout } = await runCli(["replay", "-", "--agent", "ada"], clientEnv, input);
  expect(stdout).toContain("hasty was halted");
  expect(stdout).toContain("1 passed, 1 halted.");
});
