import { z } from "zod";
import type { Db } from "@/lib/base/db/types";
import { loadRoster, type RegisteredAgent } from "@/lib/features/fleet/agents/roster";
import { readTotals, sumOf } from "@/lib/features/rollups/queries";
import { rangeField, windowOf } from "@/lib/features/rollups/range";
import type { Check } from "@/lib/rules/checks/check";
import { nameField } from "@/lib/rules/fields";
import { findingNamed, nameOfFinding, RULE_CHECK } from "@/lib/rules/finding-names";
import { exceptionCovers } from "@/lib/rules/judging/exceptions";
import { CHECKS } from "@/lib/rules/judging/registry";
import type { Policy } from "@/lib/rules/policy/schema";
import type { Action } from "@/lib/rules/vocabulary";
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

/** A check, or one rule. */
interface Calibrated extends Pick<Check, "name" | "summary" | "stages" | "weakest"> {
  /** What a policy has set it to do, if anything. */
  actionIn(policy: Policy): Action | undefined;
}

function ruleNamed(name: string, agents: RegisteredAgent[]): Calibrated {
  const { code } = findingNamed(name);
  const ruleIn = ({ rules }: Policy) => rules?.find((rule) => rule.name === code);
  const rule = agents.map(({ policy }) => ruleIn(policy)).find(Boolean);
  return {
    name,
    summary: rule ? (rule.message ?? rule.require ?? rule.ask ?? "") : "No policy has this rule any more.",
    stages: rule?.stages ?? ["decide"],
    actionIn(policy) {
      const own = ruleIn(policy);
      if (!own || own.action === "off") return "off";
      const isExcepted = policy.exceptions?.some((each) => exceptionCovers(each, findingNamed(name)));
      return isExcepted ? "shadow" : (policy.checks?.[RULE_CHECK] ?? own.action);
    },
  };
}

/** Each rule that is in force or has fired stands in place of the one check that runs them all. */
function checksAndRules(agents: RegisteredAgent[], findings: Total[]): Calibrated[] {
  const inForce = agents.flatMap(({ policy }) => policy.rules ?? []);
  const fired = findings.map(({ key }) => decodeURI(key.split(" ")[0] ?? "")).filter((name) => findingNamed(name).code);
  const rules = new Set([...inForce.map(({ name }) => nameOfFinding({ check: RULE_CHECK, code: name })), ...fired]);
  const checks = CHECKS.filter(({ name }) => name !== RULE_CHECK);
  return [
    ...checks.map((check) => ({ ...check, actionIn: (policy: Policy) => policy.checks?.[check.name] })),
    ...[...rules].map((name) => ruleNamed(name, agents)),
  ];
}

function calibrateCheck(
  check: Calibrated,
  agents: RegisteredAgent[],
  findings: Total[],
  stages: Total[],
  labels: LabelCount[],
): CheckCalibration {
  const { name, summary } = check;
  const prefix = `${encodeURI(name)} `;
  const own = findings.filter(({ key }) => key.startsWith(prefix));
  const as = (action: string) => sumOf(own.filter(({ key }) => key === prefix + action));
  const turnedOff = new Set(
    agents.filter(({ policy }) => check.actionIn(policy) === "off" && !check.weakest).map((agent) => agent.name),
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
    firedFor.length > 0 && firedFor.every(({ policy }) => ["shadow", "off"].includes(check.actionIn(policy) ?? ""));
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
  const counted = await countLabels(db, { agent, since: windowOf(range, now).from });
  const labels = counted.map((row) => ({ ...row, check: nameOfFinding(row) }));
  const agents = [...(await loadRoster(db)).values()].filter(({ name, retired }) =>
    agent ? name === agent : !retired,
  );
  const runCounts = new Map(runs.map((row) => [`${row.key} ${row.agent}`, row.count]));
  const sampledWrong = labelled(labels, { source: "sample", label: "confirmed" });
  return {
    agent,
    range,
    steps: sumOf(stages),
    checks: checksAndRules(agents, findings)
      .map((check) => calibrateCheck(check, agents, findings, stages, labels))
      .sort((a, b) => b.fired - a.fired),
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
