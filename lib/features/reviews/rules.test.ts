import { expect, test } from "vitest";
import { MINUTE_MS } from "@/lib/base/time";
import { listFindings } from "@/lib/features/runs/queries";
import { rollUp } from "@/lib/pipeline/roll-up";
import { testServer } from "@/lib/testing/server";

test("flags, labels, calibration, mutes, exceptions and tripwires take each rule by itself", async () => {
  const { admin, core } = await testServer();
  const limit = (name, most) => ({ name, require: `args.usd <= ${most}`, action: "flag" });
  const rules = [limit("small", 10), limit("not large", 100), limit("never broken", 1e6)];
  const tripwires = [{ name: "wire", check: "rule", code: "not large", runs: 2, withinMs: MINUTE_MS }];
  const ada = await admin.addAgent("ada", { rules, tripwires });
  const refund = (run, usd) => ada.decide("refund", { run, args: { usd } });
  const queue = async (query = "") => (await admin.ok("GET", `/v1/reviews?${query}`)).reviews;

  await refund("1", 500);
  await refund("2", 50);
  const [large] = await queue("check=rule:not%20large");
  expect([large.count, (await queue("check=rule")).length]).toEqual([1, 2]);
  await admin.ok("POST", `/v1/reviews/${large.id}/decision`, { decision: "confirmed" });
  await rollUp(core);
  const { checks } = await admin.ok("GET", "/v1/calibration");
  expect(checks.filter(({ check }) => check.startsWith("rule"))).toMatchObject([
    { check: "rule:small", fired: 2, confirmed: 0 },
    { check: "rule:not large", fired: 1, confirmed: 1 },
    { check: "rule:never broken", fired: 0, summary: "args.usd <= 1000000" },
  ]);
  const listed = async (check) => (await listFindings(core.db, { check })).rows.map(({ finding }) => finding.code);
  expect([await listed("rule"), await listed("rule:not large")]).toEqual([["small", "small"], ["not large"]]);

  const until = new Date(Date.now() + MINUTE_MS).toISOString();
  await admin.ok("POST", "/v1/mutes", { check: "rule", code: "small", until });
  expect((await refund("1", 500)).outcome).toBe("flag");
  expect(await queue()).toMatchObject([{ code: "not large" }]);

  await admin.ok("PUT", "/v1/agents/ada/policy", { rules, tripwires, exceptions: [{ check: "rule", code: "small" }] });
  expect((await refund("3", 500)).findings).toMatchObject([
    { code: "not large", action: "flag" },
    { code: "small", action: "shadow" },
  ]);
  expect((await refund("4", 1)).reason).toBe("kill_switch");
  expect(await core.db.halt.findFirst()).toMatchObject({ reason: expect.stringContaining("the rule not large") });
});
