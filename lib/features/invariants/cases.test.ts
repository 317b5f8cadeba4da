import { readFileSync } from "node:fs";
import { describe, expect, test } from "vitest";
import { parse } from "yaml";
import { INVARIANT_CODES } from "@/lib/rules/invariants/catalogue";
import { OfflineRun } from "@/lib/rules/judging/offline-run";
import { effectivePolicy } from "@/lib/rules/policy/effective";
import { stepSchema } from "@/lib/rules/step";
import { ROUTINE_DIALECTS, testServer } from "@/lib/testing/server";

const KINDS = ["passing", "violating", "near-miss"];
const file = parse(readFileSync(new URL("../../rules/invariants/fixtures/cases.yaml", import.meta.url), "utf8"), {
  maxAliasCount: -1,
});
const cases = INVARIANT_CODES.flatMap((invariant) =>
  KINDS.flatMap((kind) =>
    file[invariant][kind].map((one) => ({ invariant, kind, policy: file[invariant].policy ?? {}, ...one })),
  ),
);

function expand({ observe, orient, respond, decide, act, call, ...fields }, position) {
  const base = { id: `s${position}`, run: "run" };
  if (call) {
    const { id = base.id, args, ...result } = fields;
    return [
      { ...base, id, stage: "decide", tool: call, args },
      { ...base, id: `${id}-act`, stage: "act", decision: id, ok: !result.error, ...result },
    ];
  }
  if (decide) return { ...base, stage: "decide", tool: decide, ...fields };
  if (act) return { ...base, stage: "act", decision: act, ok: true, ...fields };
  const [stage, content] = Object.entries({ observe, orient, respond }).find(([, said]) => said) ?? [];
  return { ...base, stage, content, ...fields };
}

const found = ({ invariant }, findings) =>
  findings.filter(({ check }) => check === invariant).map(({ code, action }) => ({ code, action }));
const wanted = ({ kind, code, action = "flag" }) => (kind === "violating" ? [{ code, action }] : []);

test("every invariant has cases of each kind", () => {
  for (const code of INVARIANT_CODES) for (const kind of KINDS) expect(file[code][kind].length).toBeGreaterThan(0);
});

describe("with no store", () => {
  test.each(cases.filter(({ steps }) => !steps.some(({ vote }) => vote)))("$invariant $kind: $name", (one) => {
    const run = new OfflineRun("ada", effectivePolicy({}, one.policy));
    const steps = one.steps.flatMap(expand).map((step) => stepSchema.parse(step));
    const last = steps.map((step) => run.take(step)).at(-1);
    expect(found(one, last.findings)).toEqual(wanted(one));
    if (one.kind !== "near-miss") expect(last.exercised).toContain(one.invariant);
  });
});

test.each(ROUTINE_DIALECTS)(
  "every case gets the same findings from a server on %s, with real votes",
  async (dialect) => {
    const { admin } = await testServer({ dialect });
    const [ada, ...voters] = [await admin.addAgent("ada"), await admin.addAgent("bo"), await admin.addAgent("cy")];
    for (const [position, one] of cases.entries()) {
      if (one.policy !== cases[position - 1]?.policy) await admin.ok("PUT", "/v1/agents/ada/policy", one.policy);
      let sent;
      let answer;
      for (const { vote, run, parentRun, ...step } of one.steps.flatMap(expand)) {
        if (!vote) sent = { ...step, run: `${run}-${position}`, parentRun: parentRun && `${parentRun}-${position}` };
        else if (vote === "override")
          await admin.ok("POST", `/v1/reviews/${answer.review}/override`, { code: "OTHER", note: "Urgent" });
        else
          for (const voter of vote === "reject" ? voters.slice(1) : voters)
            await voter.ok("POST", `/v1/reviews/${answer.review}/votes`, { vote });
        answer = await ada.step(sent);
      }
      expect.soft(found(one, answer.findings), `${one.invariant} ${one.name}`).toEqual(wanted(one));
    }
  },
);
