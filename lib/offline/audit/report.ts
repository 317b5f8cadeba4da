// The report that `checksix audit` prints, as lines.
import { groupBy } from "@/lib/base/lists";
import { plural } from "@/lib/base/words";
import type { Explanation } from "@/lib/rules/answers";
import { checkNamedBy, nameOfFinding } from "@/lib/rules/finding-names";
import { CHECKS } from "@/lib/rules/judging/registry";
import type { AuditedRun, AuditFinding } from "./audit-run";
import { PAST_TENSE, Tally } from "./wording";

const MAX_SHOWN_PER_RUN = 8;

const isQuiet = ({ action, wouldHave }: AuditFinding): boolean => action === "shadow" && !wouldHave;
const actionOf = ({ action, wouldHave }: AuditFinding): string => (wouldHave ? `would ${wouldHave}` : action);

type Group = [first: AuditFinding, ...others: AuditFinding[]];

/** The findings of each kind. */
const grouped = (findings: AuditFinding[]) =>
  [...groupBy(findings, (each) => `${each.check} ${each.code} ${actionOf(each)}`).values()] as Group[];

function placeOf(step: string): string {
  const position = /^m(\d+)/.exec(step)?.[1];
  return position ? `message ${position}` : `step ${step}`;
}

export const linesOfExplanation = ({ part, why, values, calls }: Explanation): string[] => [
  `Not true: ${part}`,
  ...(why ? [why] : []),
  ...values.map(({ name, value }) => `> ${name} is ${value}`),
  ...calls.map(({ tool, step }) => `See ${tool} at ${placeOf(step)}`),
];

function linesOfFinding([first, ...others]: Group): string[] {
  const { step, stage, tool, message, excerpt, explanation } = first;
  const where = `${placeOf(step)}, ${tool ? `${stage} ${tool}` : stage}`;
  return [
    `  ${actionOf(first)}: ${nameOfFinding(first)} at ${where}${others.length > 0 ? ` (and ${others.length} more)` : ""}`,
    `    ${message}`,
    ...(excerpt ? [`    > ${excerpt.replaceAll(/\s+/g, " ")}`] : []),
    ...(explanation ? linesOfExplanation(explanation).map((line) => `    ${line}`) : []),
  ];
}

export class Report {
  readonly #tally = new Tally();
  /** For each check, the runs with a finding of each action. */
  readonly #runsByCheck = new Map<string, Map<string, number>>();

  /** With `all`, findings that change nothing are shown too. */
  constructor(private readonly all: boolean) {}

  /** Counts the run, and gives what there is to say about it. */
  add(run: AuditedRun): string[] {
    this.#tally.add(run);
    for (const [first] of grouped(
      run.findings.map((each) => ({ ...each, check: nameOfFinding(each), code: undefined })),
    )) {
      const byAction = this.#runsByCheck.get(first.check) ?? new Map<string, number>();
      this.#runsByCheck.set(first.check, byAction.set(actionOf(first), (byAction.get(actionOf(first)) ?? 0) + 1));
    }
    const groups = grouped(run.findings.filter((finding) => this.all || !isQuiet(finding)));
    if (groups.length === 0) return [];
    // What stopped the run is never among those left out.
    const shown = groups.filter(
      ([first], at) => this.all || at < MAX_SHOWN_PER_RUN || (first.action === run.outcome && run.outcome !== "flag"),
    );
    const cycles = run.outcome === "halt" ? ` at cycle ${run.cycles}` : "";
    return [
      `${PAST_TENSE[run.outcome].toUpperCase()}${cycles}  ${run.id}  (${run.file}:${run.line})`,
      ...shown.flatMap(linesOfFinding),
      ...(shown.length < groups.length ? [`  …and ${groups.length - shown.length} more. --all shows them.`] : []),
      "",
    ];
  }

  summary(): string[] {
    if (this.#tally.runs === 0) return [];
    const rows = CHECKS.flatMap(({ name, summary }) => {
      const found = [...this.#runsByCheck].filter(([named]) => checkNamedBy(named) === name);
      const lines = found.map(([named, byAction]) => {
        const counts = [...byAction].map(([action, runs]) => `${action} in ${plural(runs, "run")}`);
        return `  ${named}: ${counts.join(", ")}`;
      });
      return lines.length > 0 ? [...lines.sort(), `    Rule: ${summary}`] : [];
    });
    const hasQuiet = !this.all && [...this.#runsByCheck.values()].some((byAction) => byAction.has("shadow"));
    return [
      ...(rows.length > 0 ? ["By check", ...rows] : ["No check found anything."]),
      ...(hasQuiet ? ["  A shadow finding is recorded and changes nothing. --all shows those too."] : []),
      "",
      `Audited ${this.#tally}.`,
    ];
  }
}
