import type { Run } from "@/lib/base/db/types";
import type { JsonObject } from "@/lib/base/json";
import type { LabelledStep } from "@/lib/features/reviews/store";
import type { Gap, Standing } from "@/lib/offline/answers";
import type { Finding } from "@/lib/rules/checks/check";
import { nameOfFinding } from "@/lib/rules/finding-names";
import { OfflineRun } from "@/lib/rules/judging/offline-run";
import { isRefusal, type Signs } from "@/lib/rules/judging/tripwires";
import type { OfflineUsage } from "@/lib/rules/judging/usage";
import type { Policy } from "@/lib/rules/policy/schema";
import type { Account } from "@/lib/rules/run/account";
import type { RunHistory } from "@/lib/rules/run/history";
import { allows, graver, type Outcome } from "@/lib/rules/vocabulary";
import { checksForReplay, type Moment } from "./carry-over";
import { hasNoContent, type RecordedStep } from "./recorded-step";
import type { ReplayedRules } from "./replayed-rules";

const acts = ({ action }: Finding): boolean => action !== "shadow" && action !== "off";

/** What a run's findings came to, as recorded or under the draft. The kill switch is no part of it. */
class Tally {
  standing: Standing = { outcome: "proceed" };
  readonly fired = new Set<string>();

  add(seq: number, findings: Finding[]): void {
    for (const finding of findings) {
      this.fired.add(nameOfFinding(finding));
      const outcome = acts(finding) ? (finding.action as Outcome) : "proceed";
      if (graver(this.standing.outcome, outcome) !== this.standing.outcome)
        this.standing = { outcome, check: nameOfFinding(finding), seq };
    }
  }
}

/** What a draft makes of one step. */
export interface Judged {
  findings: Finding[];
  /** The rules that needed a value which the ledger does not have. */
  cannotTell: Set<string>;
}

interface Surroundings {
  draft: Policy;
  usage: OfflineUsage;
  parent: ReplayedRun | undefined;
  conversation: Account | undefined;
  /** The lists of the histories that it shares, which fill as other runs begin. */
  shared: RunHistory[][];
  hasChildren: boolean;
  labels: LabelledStep[];
  rules: ReplayedRules;
}

/** One recorded run, taken step by step under a draft. */
export class ReplayedRun {
  readonly recorded = new Tally();
  readonly draft = new Tally();
  readonly gaps = new Set<Gap>();
  readonly carriedOver = new Set<string>();
  /** By rule, the first step at which it needed a value that the ledger does not have. */
  readonly cannotTell = new Map<string, { seq: number; unknown: Gap }>();
  readonly labels: LabelledStep[];
  /** For each labelled step that was met: the checks that object to it, or that the draft never lets it happen. */
  readonly atLabels = new Map<number, string[] | "prevented">();
  readonly offline: OfflineRun;
  /** Of the latest step, if the draft judged it. */
  judged: Judged | undefined;
  readonly #parent: ReplayedRun | undefined;
  readonly #earlier = new Map<string, JsonObject>();
  /** Decisions that got a permit, and under the draft would not. */
  readonly #refused = new Set<string>();
  /** Steps that waited behind another's hold. Checks first see one when it is sent again. */
  readonly #waiting = new Set<string>();
  readonly #hasRelatives: boolean;
  readonly #shared: RunHistory[][];
  readonly #rules: ReplayedRules;
  readonly #policy: Policy;
  #moment: Moment | undefined;

  constructor(
    readonly row: Run,
    { draft, usage, parent, conversation, shared, hasChildren, labels, rules }: Surroundings,
  ) {
    const now = () => this.#moment as Moment;
    const checks = checksForReplay(now, {
      onCarry: (check) => this.carriedOver.add(check),
      onCannotTell: (rule, unknown) => {
        this.judged?.cannotTell.add(rule);
        if (!this.cannotTell.has(rule)) this.cannotTell.set(rule, { seq: now().recorded.leaf.seq, unknown });
      },
    });
    this.offline = Object.assign(new OfflineRun(row.agent, draft, checks), {
      usage,
      conversation,
      parent: parent?.offline,
    });
    this.labels = labels;
    this.#parent = parent;
    this.#hasRelatives = hasChildren || row.parentId !== null;
    this.#shared = shared;
    this.#rules = rules;
    this.#policy = draft;
  }

  /** `before` is the policy that judged the step live. Returns what the draft makes of the step. */
  take(recorded: RecordedStep, before: Policy): Signs {
    const { leaf, step, gap } = recorded;
    this.judged = undefined;
    // Its twin stands for both.
    if (leaf.facts?.repeats !== undefined && step.stage !== "decide") return { findings: [] };
    const waits = leaf.outcome === "hold" && !recorded.findings.some(({ action }) => action === "hold");
    if (waits) this.#waiting.add(step.id);
    // No check saw it then, and none saw a step that the kill switch answered. An act is checked all the same.
    if (waits || (leaf.reason === "kill_switch" && step.stage !== "act")) {
      this.#rules.add(recorded.entry, this.row);
      return { findings: [] };
    }
    const isResumption = leaf.facts?.resumes !== undefined && !this.#waiting.delete(step.id);
    this.recorded.add(leaf.seq, recorded.findings);
    if (gap) this.gaps.add(gap);
    const prevented =
      this.draft.standing.outcome === "halt" || (step.stage === "act" && this.#refused.has(step.decision ?? ""));
    const findings: Finding[] = [];
    if (!prevented) {
      const blind = hasNoContent(recorded) || this.#moment?.blind === true;
      this.#moment = { recorded, before, blind, orphan: this.row.parentId !== null && !this.#parent };
      this.judged = { findings, cannotTell: new Set() };
      findings.push(...(isResumption ? this.#resume(recorded) : this.#judge(recorded)));
      this.draft.add(leaf.seq, findings);
      if (!blind) this.#earlier.set(step.id, step as JsonObject);
      if (step.stage === "decide" && allows(leaf.outcome) && !this.offline.history.openPermit(step.id))
        this.#refused.add(step.id);
    }
    if (this.labels.some(({ seq }) => seq === leaf.seq))
      this.atLabels.set(leaf.seq, prevented ? "prevented" : findings.filter(acts).map(nameOfFinding));
    const isHeld = !prevented && this.offline.history.step(step.id)?.outcome === "hold";
    return { findings, refused: isHeld && isRefusal({ outcome: leaf.outcome, findings: recorded.findings }) };
  }

  /** Nobody was asked about a hold that only the draft makes. It counts as a stop, and the replay goes on. */
  #judge(recorded: RecordedStep): Finding[] {
    const { outcome, findings } = this.#offer(recorded, false);
    const isNewHold = outcome === "hold" && recorded.leaf.outcome !== "hold";
    return isNewHold ? [...findings, ...this.#offer(recorded, true).findings] : findings;
  }

  /** A hold that was recorded ends as its review did. */
  #resume(recorded: RecordedStep): Finding[] {
    const stillHeld = this.offline.history.step(recorded.step.id)?.outcome === "hold";
    // A review's refusal has no findings. A limit that stopped the step after its approval has.
    const wasApproved =
      allows(recorded.leaf.outcome) || recorded.findings.some(({ action }) => action === "deny" || action === "halt");
    return stillHeld && wasApproved ? this.#offer(recorded, true).findings : [];
  }

  #offer({ entry, step, leaf }: RecordedStep, approved: boolean) {
    const earlierStep = (id: string) => this.#earlier.get(id);
    const shared = this.#shared.flat().filter((history) => history !== this.offline.history);
    const circumstances = {
      hasRelatives: this.#hasRelatives,
      shared,
      brokenRules: this.#rules.broken(entry, this.#policy),
      modelAnswers: entry.content?.answers,
    };
    const taking = { now: leaf.at, seq: leaf.seq, earlierStep, circumstances, approved, texts: {} };
    const judgement = this.offline.take(step, taking);
    this.#rules.add(entry, this.row, judgement.outcome);
    return judgement;
  }
}
