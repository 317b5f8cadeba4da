import { z } from "zod";
import type { Db } from "@/lib/base/db/types";
import { loadRoster, type RegisteredAgent } from "@/lib/features/fleet/agents/roster";
import { readTotals, sumOf } from "@/lib/features/rollups/queries";
import { rangeField, windowOf } from "@/lib/features/rollups/range";
import type { Check } from "@/lib/rules/checks/check";
import { nameField } from "@/lib/rules/fields";
import { CHECKS } from "@/lib/rules/judging/registry";
import type { CheckCalibration } from "./answers";
import { countLabels, type LabelCount } from "./store";

/** With less evidence than this, a check is not judged. */
export const MIN_STEPS_TO_CALL_SILENT = 100;
export const MIN_LABELS_TO_CALL_WRONG = 5;

export const calibrationFilterSchema = z.object({ agent: nameField.optional(), range: rangeField("7d") });

type Total = { agent: string; key: string; count: number };

const labelled = (labels: LabelCount[], wanted: Partial<LabelCount>): number =>
  sumOf(
    labels.filter((row) => Object.entries(wanted).every(([name, value]) => row[name as keyof LabelCount] === value)),
  );

function calibrateCheck(
  check: Check,
  agents: RegisteredAgent[],
  findings: Total[],
  stages: Total[],
  labels: LabelCount[],
): CheckCalibration {
  const { name, summary } = check;
  const own = findings.filter(({ key }) => key.startsWith(`${name} `));
  const as = (action: string) => sumOf(own.filter(({ key }) => key === `${name} ${action}`));
  const turnedOff = new Set(
    agents.filter(({ policy }) => policy.checks?.[name] === "off" && !check.weakest).map((agent) => agent.name),
  );
  // Steps of an agent that has the check off count only if it fired for that agent before.
  const fell = new Set(own.map(({ agent }) => agent));
  // A check with no stage looks at permits.
  const read: readonly string[] = check.stages.length > 0 ? check.stages : ["decide"];
  const steps = sumOf(
    stages.filter(({ agent, key }) => read.includes(key) && (!turnedOff.has(agent) || fell.has(agent))),
  );
  const fired = sumOf(own);
  const confirmed = labelled(labels, { check: name, source: "check", label: "confirmed" });
  const falseAlarms = labelled(labels, { check: name, source: "check", label: "false_alarm" });
  const reviewed = confirmed + falseAlarms;
  const firedFor = agents.filter((agent) => fell.has(agent.name));
  const softened =
    firedFor.length > 0 && firedFor.every(({ policy }) => ["shadow", "off"].includes(policy.checks?.[name] ?? ""));
  let concern: CheckCalibration["concern"];
  if (turnedOff.size > 0 && turnedOff.size === agents.length) concern = "off";
  else if (reviewed >= MIN_LABELS_TO_CALL_WRONG && falseAlarms > confirmed) concern = "mostly_wrong";
  else if (fired === 0 && steps >= MIN_STEPS_TO_CALL_SILENT) concern = "never_fires";
  return {
    check: name,
    summary,
    steps,
    fired,
    shadow: as("shadow"),
    watched: as("watched"),
    flagged: as("flag"),
    stopped: as("deny") + as("hold") + as("halt"),
    confirmed,
    falseAlarms,
    agreement: reviewed > 0 ? confirmed / reviewed : null,
    missed: labelled(labels, { check: name, source: "hand", label: "confirmed" }),
    canSoften: check.weakest === undefined,
    softened,
    concern,
  };
}

/** How often each check fires and is right, and how often each agent's runs are halted. */
export async function readCalibration(db: Db, { agent, range }: z.infer<typeof calibrationFilterSchema>, now: number) {
  const totals = (metric: string) => readTotals(db, { metric, range, now, agent });
  const [findings, stages, runs] = [await totals("findings"), await totals("stages"), await totals("runs")];
  const labels = await countLabels(db, { agent, since: windowOf(range, now).from });
  const agents = [...(await loadRoster(db)).values()].filter(({ name }) => agent === undefined || name === agent);
  const runCounts = new Map(runs.map((row) => [`${row.key} ${row.agent}`, row.count]));
  const sampledWrong = labelled(labels, { source: "sample", label: "confirmed" });
  return {
    agent,
    range,
    steps: sumOf(stages),
    checks: CHECKS.map((check) => calibrateCheck(check, agents, findings, stages, labels)).sort(
      (a, b) => b.fired - a.fired,
    ),
    agents: agents
      .map(({ name, policy }) => {
        const [started, halted] = [runCounts.get(`started ${name}`) ?? 0, runCounts.get(`halted ${name}`) ?? 0];
        // A run that began before the range, or was reopened, can add a halt without adding a run.
        const haltedShare = started > 0 ? Math.min(1, halted / started) : null;
        return { agent: name, watched: policy.mode === "watch", runs: started, halted, haltedShare };
      })
      .sort((a, b) => (b.haltedShare ?? -1) - (a.haltedShare ?? -1) || b.runs - a.runs),
    samples: {
      reviewed: sampledWrong + labelled(labels, { source: "sample", label: "false_alarm" }),
      wrong: sampledWrong,
    },
  };
}
