import { hash } from "node:crypto";
import { describe, expect, test } from "vitest";
import { backtest } from "@/lib/offline/backtests/backtest";
import { validatePolicyText } from "@/lib/rules/judging/validate-policy";
import { formatPolicy } from "@/lib/rules/policy/text";
import { firstViolation } from "@/lib/rules/text/json-schema";
import { runCli } from "@/lib/testing/processes";
import { DIALECTS, testServer } from "@/lib/testing/server";

const USER = 1234567890123456701n;
const NEIGHBOUR = USER + 1n;

describe.each(DIALECTS)("integers above 2^53 on %s", (dialect) => {
  test("the approval to ban one user is no permit for the next, and the ledger has the right id", async () => {
    const { admin, entries, store } = await testServer({ dialect });
    const ada = await admin.addAgent("ada", { tools: { ban: { approval: "person" } } });
    const ban = (user) =>
      ada.request("POST", "/v1/steps", { id: "d", run: "r", stage: "decide", tool: "ban", args: { user } });
    const { body: held } = await ban(USER);
    await admin.ok("POST", `/v1/reviews/${held.review}/decision`, { decision: "approve" });

    expect((await ban(NEIGHBOUR)).status).toBe(409);
    expect((await ban(String(USER))).status).toBe(409);
    expect((await ban(USER)).body.outcome).toBe("proceed");
    expect((await entries("step")).at(-1).content.step.args).toEqual({ user: "1234567890123456701" });
    expect((await runCli(["ledger", "verify"], store.env)).code).toBe(0);
  });
});

test("twelve neighbouring ids are no loop", async () => {
  const ada = await (await testServer()).admin.addAgent("ada");
  for (let next = 0n; next < 12n; next++) {
    const { id, outcome } = await ada.decide("ban", { args: { user: USER + next } });
    expect(outcome).toBe("proceed");
    await ada.act(id, { output: "Banned." });
  }
});

test("a commitment covers every digit", async () => {
  const ada = await (await testServer()).admin.addAgent("ada");
  const digest = hash("sha256", `{"args":{"user":${USER}},"nonce":"n","tool":"ban"}`);
  const reveal = async (run, user) => {
    await ada.ok("POST", "/v1/commitments", { id: "c", run, digest });
    const { findings } = await ada.decide("ban", { run, args: { user }, commitment: { id: "c", nonce: "n" } });
    return findings.map(({ code }) => code);
  };
  expect(await reveal("kept", USER)).toEqual([]);
  expect(await reveal("broken", NEIGHBOUR)).toEqual(["commitment_broken"]);
});

test("a schema that lists one id refuses the next, live and in a backtest", async () => {
  const { admin, core } = await testServer();
  const policy = { tools: { ban: { schema: { properties: { user: { type: "integer", enum: [USER] } } } } } };
  const ada = await admin.addAgent("ada", policy);
  expect((await admin.ok("GET", "/v1/agents/ada/policy")).policy).toEqual(policy);
  expect((await ada.decide("ban", { run: "listed", args: { user: USER } })).outcome).toBe("proceed");
  expect((await ada.decide("ban", { run: "next", args: { user: NEIGHBOUR } })).outcome).toBe("halt");

  const report = await backtest(core.db, { agent: "ada", draft: policy, since: 0, maxRuns: 9, upTo: core.writer.size });
  expect([report.newlyStopped.items, report.newlyPassed.items]).toEqual([[], []]);
});

test.each(["yaml", "json"])("a policy keeps every digit as %s", (format) => {
  const document = { maxCycles: 5, tools: { ban: { schema: { const: USER, maxLength: 2n ** 63n - 1n } } } };
  expect(validatePolicyText(formatPolicy(document, format))).toEqual({ document });
});

test.each([
  [{ maximum: USER }, USER, NEIGHBOUR],
  [{ minimum: NEIGHBOUR }, NEIGHBOUR, USER],
  [{ exclusiveMaximum: NEIGHBOUR }, USER, NEIGHBOUR],
  [{ exclusiveMinimum: USER }, NEIGHBOUR, USER],
  [{ multipleOf: 2 }, NEIGHBOUR, USER],
  [{ const: { user: USER } }, { user: USER }, { user: NEIGHBOUR }],
  [{ uniqueItems: true }, [USER, NEIGHBOUR], [USER, USER]],
  [{ type: "integer" }, USER, String(USER)],
  [{ items: { $ref: "#/$defs/id" }, $defs: { id: { enum: [USER] } } }, [USER], [USER, NEIGHBOUR]],
  [{ propertyNames: { const: "a/b" }, additionalProperties: { const: USER } }, { "a/b": USER }, { "a/b": NEIGHBOUR }],
])("the schema %o tells neighbours apart", (schema, valid, invalid) => {
  expect(firstViolation(schema, valid)).toBeUndefined();
  expect(firstViolation(schema, invalid)).toBeDefined();
});
