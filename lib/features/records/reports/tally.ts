// A report's sections follow from its period and its leaves and nothing else, so a verifier can count them again.
// What is kept grows with the number of agents, and never with the number of entries.

import { inUtc, toIso } from "@/lib/base/time";
import { formatDuration } from "@/lib/base/words";
import { measureInvariants, TESTS } from "@/lib/features/invariants/measure";
import type { Count } from "@/lib/features/rollups/measure";
import { isKind, type Leaf } from "@/lib/ledger/leaf";
import { INVARIANT_CODES, INVARIANTS } from "@/lib/rules/invariants/catalogue";
import { type ListName, tell } from "../entry-words";
import type { Line, Report, ReportList, Section } from "./format";

export const MAX_LINES_PER_LIST = 1000;

class Counts extends Map<string, number> {
  add(key: string, amount = 1): void {
    this.set(key, this.of(key) + amount);
  }

  of(key: string): number {
    return this.get(key) ?? 0;
  }
}

const byKey = <Value>(map: Map<string, Value>) => [...map].sort(([a], [b]) => (a < b ? -1 : 1));

const STEP_COLUMNS = ["Steps", "Flagged", "Denied", "Held", "Halted", "Watched", "Traced", "No instance"] as const;
const OUTCOME_COLUMNS: Record<string, string> = { flag: "Flagged", deny: "Denied", hold: "Held", halt: "Halted" };

export const lineOf = (leaf: Leaf, text: string): Line => ({ seq: leaf.seq, at: toIso(leaf.at), text });

function causeOfHalt({ actor, facts }: Leaf<"halt.started">): string {
  if (facts.drillId) return "drill halt";
  if (actor === "system:tripwire") return "tripwire halt";
  return actor === "system:restore" ? "restore halt" : "halt";
}

export class Tally {
  readonly #kinds = new Counts();
  readonly #events = new Counts();
  readonly #tests = new Counts();
  readonly #stepsByAgent = new Map<string, Counts>();
  readonly #lists = new Map<ListName, { total: number; lines: Line[] }>();
  readonly #endsAt: number;
  #previousAt: number;
  #longestQuiet = { from: 0, ms: 0 };

  /** A server that was down at either end of the period left no entry there, and that is a gap too. */
  constructor({ from, to, madeAt }: Pick<Report, "from" | "to" | "madeAt">) {
    [this.#previousAt, this.#endsAt] = [Date.parse(from), Math.min(Date.parse(to), Date.parse(madeAt))];
  }

  add(leaf: Leaf): void {
    this.#kinds.add(leaf.kind);
    if (leaf.kind === "step") this.#addStep(leaf);
    else this.#addEvent(leaf);
    measureInvariants(leaf, this.#countTest);

    this.#longestQuiet = this.#longestQuietUntil(leaf.at);
    this.#previousAt = leaf.at;

    const told = tell(leaf);
    if (!told) return;
    const [name, text] = told;
    const list = this.#lists.get(name) ?? { total: 0, lines: [] };
    if (list.total++ < MAX_LINES_PER_LIST) list.lines.push(lineOf(leaf, text));
    this.#lists.set(name, list);
  }

  #longestQuietUntil(at: number) {
    const from = this.#previousAt;
    return at - from > this.#longestQuiet.ms ? { from, ms: at - from } : this.#longestQuiet;
  }

  readonly #countTest: Count = (metric, key) => {
    if (metric === TESTS) this.#tests.add(key);
  };

  #addStep({ agent, instance, outcome, reason, facts }: Leaf<"step">): void {
    const steps = this.#stepsByAgent.get(agent) ?? new Counts();
    this.#stepsByAgent.set(agent, steps);
    // The answer to a hold is a second entry for the same step.
    if (facts?.resumes === undefined) {
      steps.add("Steps");
      if (facts?.traced) steps.add("Traced");
      else if (facts?.watched) steps.add("Watched");
      if (instance === undefined) steps.add("No instance");
    }
    // Nobody was given the outcome of a traced step.
    const column = !facts?.traced && OUTCOME_COLUMNS[outcome];
    if (column) steps.add(column);
    if (reason === "check_failed") this.#events.add("check failed");
  }

  #addEvent(leaf: Leaf): void {
    const events = this.#events;
    if (leaf.kind === "drill.ended") events.add(`drill ${leaf.facts.state}`);
    else if (leaf.kind === "halt.started") events.add(causeOfHalt(leaf));
    else if (isKind(leaf, "review.decided", "review.counted", "review.expired"))
      events.add(`${leaf.facts.of} ${leaf.facts.state}`);
    else if (leaf.kind === "instance.gap") {
      events.add("unseen ms", leaf.facts.durationMs);
      events.add("unseen steps", leaf.facts.steps);
    }
  }

  #section(
    id: string,
    title: string,
    figures: Record<string, string | number>,
    lists: Partial<Record<ListName, string>>,
  ): Section {
    const listOf = ([name, heading]: [string, string]): ReportList[] => {
      const list = this.#lists.get(name as ListName);
      return list ? [{ title: heading, ...list }] : [];
    };
    return {
      id,
      title,
      figures: Object.entries(figures).map(([label, value]) => ({ label, value })),
      tables: [],
      lists: Object.entries(lists).flatMap(listOf),
    };
  }

  #steps(column: (typeof STEP_COLUMNS)[number]): number {
    return [...this.#stepsByAgent.values()].reduce((sum, steps) => sum + steps.of(column), 0);
  }

  #listed(name: ListName): number {
    return this.#lists.get(name)?.total ?? 0;
  }

  #invariants(): Section {
    const rows = INVARIANT_CODES.map((code) => {
      const [held, violated] = [this.#tests.of(`${code} held`), this.#tests.of(`${code} violated`)];
      const standing = violated > 0 ? "Violated" : held > 0 ? "Held" : "Never exercised";
      return [`${code} ${INVARIANTS[code].title}`, standing, held, violated];
    });
    const count = (standing: string) => rows.filter((row) => row[1] === standing).length;
    const figures = { Held: count("Held"), Violated: count("Violated"), "Never exercised": count("Never exercised") };
    return {
      ...this.#section("invariants", "Invariants", figures, { violations: "Violations" }),
      note: "An invariant that nothing exercised is not known to hold.",
      tables: [{ title: "Tests of each invariant", columns: ["Invariant", "Standing", "Held", "Violated"], rows }],
    };
  }

  #gaps(): Section {
    const { from, ms } = this.#longestQuietUntil(this.#endsAt);
    const figures = {
      "Steps never seen": this.#events.of("unseen steps"),
      "Time unseen, over all instances": formatDuration(this.#events.of("unseen ms")),
      "Steps only watched": this.#steps("Watched"),
      "Steps only traced": this.#steps("Traced"),
      "Steps whose check failed": this.#events.of("check failed"),
      "Permits that lapsed unreported": this.#kinds.of("permit.lapsed"),
    };
    const quiet =
      ms > 0 ? ` The longest time with no entry was ${formatDuration(ms)}, from ${inUtc(toIso(from))} UTC.` : "";
    const rows = byKey(this.#stepsByAgent).map(([agent, steps]) => [
      agent,
      ...STEP_COLUMNS.map((name) => steps.of(name)),
    ]);
    return {
      ...this.#section("gaps", "Gaps in supervision", figures, {
        gaps: "Gaps",
        silences: "Instances that fell silent",
      }),
      note: `Checks do not stop a watched step, and a traced one is only recorded afterwards. No halt can confirm the end of work that names no instance. The ledger cannot tell an idle fleet from a server that is down.${quiet}`,
      tables: [{ title: "Steps of each agent", columns: ["Agent", ...STEP_COLUMNS], rows }],
    };
  }

  sections(): Section[] {
    const [events, kinds] = [this.#events, this.#kinds];
    const drills = {
      Passed: events.of("drill passed"),
      Failed: events.of("drill failed"),
      Inconclusive: events.of("drill inconclusive"),
      Missed: kinds.of("drill.missed"),
      Skipped: kinds.of("drill.skipped"),
    };
    const halts = {
      "By people": events.of("halt"),
      "By tripwires": events.of("tripwire halt"),
      "After a restore": events.of("restore halt"),
      "As drills": events.of("drill halt"),
    };
    const approvals = {
      "Steps held": this.#steps("Held"),
      Approved: events.of("hold approved"),
      Rejected: events.of("hold rejected"),
      Expired: events.of("hold expired"),
      "Votes overridden": kinds.of("review.bypassed"),
      "Runs reopened": kinds.of("run.reopened"),
    };
    const changes = {
      "Policies saved": kinds.of("policy.saved"),
      "Changes of access": this.#listed("access"),
      "Changes of settings": this.#listed("settings"),
      "Sign-ins": kinds.of("person.signed_in"),
    };
    const all = { Entries: [...kinds.values()].reduce((sum, count) => sum + count, 0), Steps: this.#steps("Steps") };
    return [
      this.#section("drills", "Drills", drills, {
        badDrills: "Drills that did not pass",
        drills: "Passes, pages and sign-offs",
        drillPlans: "Changes of schedule",
      }),
      this.#section("halts", "Halts", halts, {
        halts: "Halts and releases",
        runHalts: "Halts of single runs",
        drillHalts: "Halts of drills",
      }),
      this.#section("approvals", "Approvals and overrides", approvals, {
        overrides: "Overrides",
        reopened: "Reopened runs",
        approvals: "Decisions on holds",
      }),
      this.#section("changes", "Policy and access changes", changes, {
        policies: "Policies and agents",
        access: "People, tokens and keys",
        settings: "Settings",
        erasures: "Erasures",
      }),
      this.#invariants(),
      this.#gaps(),
      {
        ...this.#section("entries", "All entries of the period", all, { others: "Entries of other kinds" }),
        tables: [{ title: "Entries of each kind", columns: ["Kind", "Entries"], rows: byKey(kinds) }],
      },
    ];
  }
}
