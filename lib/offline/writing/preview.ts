// The recorded steps that a draft would have stopped: a backtest that is small enough to follow the typing.
import { setImmediate as nextTurn } from "node:timers/promises";
import type { Db } from "@/lib/base/db/types";
import type { JsonObject } from "@/lib/base/json";
import { type Leaf, parseLeaf } from "@/lib/ledger/leaf";
import { type BacktestPlan, backtest } from "@/lib/offline/backtests/backtest";
import { hasNoContent, type RecordedStep } from "@/lib/offline/backtests/recorded-step";
import type { Judged } from "@/lib/offline/backtests/replayed-run";
import type { Finding } from "@/lib/rules/checks/check";
import { nameOfFinding, RULE_CHECK } from "@/lib/rules/finding-names";
import type { ObjectedStep, Preview } from "./answers";
import { quoteStep } from "./traffic";

const MAX_RUNS = 200;
const MAX_STEPS = 5000;
const MAX_LISTED = 20;

export type Drafted = Pick<BacktestPlan, "agent" | "tag" | "draft" | "team">;

const stops = ({ action, wouldHave = action }: Finding): boolean => ["deny", "hold", "halt"].includes(wouldHave);

/** A step that was held has several entries. */
const keyOf = ({ runId, step }: Leaf): string => `${runId} ${step}`;

function countsByName(steps: ObjectedStep[]): Preview["objections"] {
  const named = steps.flatMap(({ findings }) => [...new Set(findings.map(nameOfFinding))]);
  const untold = steps.flatMap(({ cannotTell }) =>
    cannotTell.map((code) => nameOfFinding({ check: RULE_CHECK, code })),
  );
  const count = (names: string[], name: string) => names.filter((each) => each === name).length;
  return [...new Set([...named, ...untold])]
    .sort()
    .map((name) => ({ name, steps: count(named, name), cannotTell: count(untold, name) }));
}

/** The run of the step at `seq` is replayed too, however old it is. */
export async function previewDraft(db: Db, drafted: Drafted, seq?: number): Promise<Preview> {
  const steps = new Map<string, ObjectedStep>();
  async function onJudged(recorded: RecordedStep, judged: Judged): Promise<void> {
    const { leaf, step } = recorded;
    // A rule is shown even in shadow, since that is how one is tried out.
    const findings = judged.findings.filter(
      (each) => each.check === RULE_CHECK || (leaf.stage === "decide" && stops(each)),
    );
    const quote = quoteStep(leaf, hasNoContent(recorded) ? {} : (step as JsonObject));
    if (findings.length > 0 || !steps.has(keyOf(leaf)))
      steps.set(keyOf(leaf), { ...quote, findings, cannotTell: [...judged.cannotTell] });
    // Other reads share this thread.
    await nextTurn();
  }

  const row = seq === undefined ? null : await db.entry.findUnique({ where: { seq }, select: { leaf: true } });
  const asked = row ? parseLeaf(row.leaf) : undefined;
  const upTo = (await db.entry.findFirst({ orderBy: { seq: "desc" }, select: { seq: true } }))?.seq ?? 0;
  const plan = { ...drafted, since: 0, upTo, maxRuns: MAX_RUNS, maxSteps: MAX_STEPS, firstRun: asked?.runId };
  const { runs, runsLeftOut } = await backtest(db, plan, undefined, onJudged);
  const all = [...steps.values()];
  const objected = all.filter(({ findings }) => findings.length > 0);
  return {
    runs,
    runsLeftOut,
    calls: all.filter(({ stage }) => stage === "decide").length,
    objections: countsByName(all),
    objected: objected.length,
    latest: objected.slice(-MAX_LISTED).reverse(),
    step: asked && steps.get(keyOf(asked)),
  };
}
