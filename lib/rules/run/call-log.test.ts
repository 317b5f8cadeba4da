import { expect, test, vi } from "vitest";
import { OfflineRun } from "../judging/offline-run";
import { effectivePolicy } from "../policy/effective";
import { stepSchema } from "../step";
import { CallLog } from "./call-log";

/** What a rule makes of a call that follows these steps. */
function after(require, steps, fields = {}) {
  const run = Object.assign(
    new OfflineRun("ada", effectivePolicy({ rules: [{ name: "r", tools: ["last"], require }] })),
    fields,
  );
  const taken = [...steps, { stage: "decide", tool: "last" }].map((step, n) =>
    run.take(stepSchema.parse({ id: `${n}`, run: "r", ...step })),
  );
  const broken = taken.at(-1).findings.find(({ check }) => check === "rule");
  return broken ? (broken.explanation.unknown ?? "broken") : "holds";
}

const permit = { stage: "decide", tool: "refund", args: { usd: 10 } };
const act = (fields = {}) => ({ stage: "act", decision: "0", ok: true, ...fields });
const total = (usd) => `calls.filter(c, c.tool == 'refund' && c.state == 'ok').map(c, c.args.usd).sum() == ${usd}`;

test("an act that its permit does not cover is a call of its own", () => {
  expect(after(total(10), [permit, act({ args: { usd: 10 } })])).toBe("holds");
  expect(after(total(500), [permit, act({ args: { usd: 500 } })])).toBe("holds");
  expect(after(total(20), [permit, act(), act()])).toBe("holds");
  expect(after("calls.map(c, c.tool) == ['refund', 'wipe']", [permit, act({ tool: "wipe" })])).toBe("holds");
});

test("what was never told is unknown", () => {
  expect(after("calls.all(c, !has(c.args.usd))", [act({ decision: undefined, tool: "refund" })])).toBe("notStored");
  expect(after("!('trainee' in agent.tags)", [], { tags: undefined })).toBe("notStored");
  const piece = (id, content) => ({ id, stage: "observe", content, source: { kind: "EXTERNAL", channel: "user" } });
  expect(after("user != ''", [piece("m", " ".repeat(900_001)), piece("m_1", "The end.")])).toBe("beyondBound");
});

test("a log counts what it keeps parsed, up to a limit, until the value is let go", () => {
  const onParsed = vi.fn();
  const log = new CallLog(onParsed);
  const report = (step, sent) => log.add({ stage: "act", step, tool: "list", ok: true, texts: { output: { sent } } });
  const maps = JSON.stringify(Array(30_000).fill({}));
  for (const step of ["a", "b", "c"]) report(step, maps);
  const [a, b, c] = log.pastOf([]).calls.map(({ output }) => output);
  expect([a, a, b, c].map((output) => log.keepParsed(output))).toEqual([true, true, true, false]);
  expect(onParsed).toHaveBeenCalledTimes(2);
  expect(log.size).toBeGreaterThan(60_000 * 200);
  report("a", "[]");
  expect(log.keepParsed(c)).toBe(true);
});
