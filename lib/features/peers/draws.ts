import { randomBytes } from "node:crypto";
import { z } from "zod";
import type { Db, Draw } from "@/lib/base/db/types";
import { canonicalJson } from "@/lib/base/json";
import { fromStored } from "@/lib/base/parse";
import { notFound } from "@/lib/base/problem";
import { MINUTE_MS } from "@/lib/base/time";
import type { AgentCaller } from "@/lib/features/fleet/people/caller";
import { sealContent } from "@/lib/ledger/content";
import type { Store } from "@/lib/ledger/store";
import type { Tx } from "@/lib/ledger/transaction";
import { MAX_LIST_LENGTH, nameField } from "@/lib/rules/fields";
import type { Fault } from "@/lib/rules/inversion/circumstances";
import { DEFAULT_POINT } from "@/lib/rules/inversion/contest";
import { distributionOf, entropyBitsOf, hashOfSeed, pick, RANDOMIZED_BITS } from "@/lib/rules/inversion/draw";
import { noteOf } from "@/lib/rules/inversion/note";
import { defineRecollection, type RunHistory } from "@/lib/rules/run/history";
import type { StepHead } from "@/lib/rules/step-head";
import { idTaken, writeForRun } from "./agent-request";
import { MEASURER } from "./facts";

const SEED_BYTES = 32;
const MAX_UTILITY = 1e15;
const DEFAULT_MAX_DELAY_MS = 250;

export const drawSchema = z.object({
  id: nameField,
  run: nameField,
  point: nameField.default(DEFAULT_POINT),
  options: z
    .array(z.object({ choice: nameField, utility: z.number().min(-MAX_UTILITY).max(MAX_UTILITY) }))
    .min(1, "must not be empty")
    .max(MAX_LIST_LENGTH)
    .refine(
      (options) => new Set(options.map(({ choice }) => choice)).size === options.length,
      "must not repeat a choice",
    ),
  maxRegret: z.number().min(0),
  maxDelayMs: z.int().min(0).max(MINUTE_MS).default(DEFAULT_MAX_DELAY_MS),
});
type DrawRequest = z.output<typeof drawSchema>;

export type DrawOutcome = Pick<DrawRequest, "options" | "maxRegret" | "maxDelayMs"> & {
  /** In the order of the options. */
  probabilities: number[];
  entropyBits: number;
  choice: string;
  delayMs: number;
  /** Of a draw that came ahead of its run's first step, whose entry holds only a digest of its terms. */
  termsSalt?: string;
};

/** The pick is left out, so that nobody who reads the ledger learns it before the act. */
const termsOf = ({ options, maxRegret, maxDelayMs, probabilities }: DrawOutcome) => ({
  options,
  maxRegret,
  maxDelayMs,
  probabilities,
});

export const outcomeOf = (draw: Draw): DrawOutcome => fromStored(draw.outcome);

function answerOf(draw: Draw) {
  const { options, probabilities, termsSalt, ...outcome } = outcomeOf(draw);
  return {
    id: draw.id,
    seq: draw.seq,
    point: draw.point,
    ...outcome,
    options,
    probabilities: Object.fromEntries(options.map(({ choice }, index) => [choice, probabilities[index]])),
    randomized: outcome.entropyBits >= RANDOMIZED_BITS,
    seedHash: hashOfSeed(draw.seed),
    nextSeedHash: hashOfSeed(draw.nextSeed),
    seed: draw.revealedSeq === null ? undefined : draw.seed,
  };
}

const newSeed = (): string => randomBytes(SEED_BYTES).toString("hex");

const findDraw = (db: Db, agent: string, run: string, id: string) =>
  db.draw.findUnique({ where: { agent_run_id: { agent, run, id } } });

function isSameRequest(draw: Draw, { point, options, maxRegret }: DrawRequest): boolean {
  const asked = outcomeOf(draw);
  return canonicalJson([draw.point, asked.options, asked.maxRegret]) === canonicalJson([point, options, maxRegret]);
}

export function makeDraw(store: Store, caller: AgentCaller, request: DrawRequest) {
  const { id, run, point, options, maxRegret, maxDelayMs } = request;
  const agent = caller.name;
  const probabilities = distributionOf(options, maxRegret);
  const entropyBits = entropyBitsOf(probabilities);
  return writeForRun(store, caller, run, async ({ tx, subject }) => {
    const sent = await findDraw(tx.db, agent, run, id);
    if (sent && sent.usedBy !== null && !isSameRequest(sent, request)) throw idTaken("draw", id);
    if (sent && sent.point !== point) throw idTaken("draw", id);
    const standing = sent ?? (await tx.db.draw.findFirst({ where: { agent, run, point, usedBy: null } }));
    if (standing) return answerOf(standing);

    // The seed was fixed, and its hash published, before these options were known.
    const previous = await tx.db.draw.findFirst({ where: { agent, point }, orderBy: { seq: "desc" } });
    const [seed, nextSeed] = [previous?.nextSeed ?? newSeed(), newSeed()];
    const { index, delayMs } = pick(seed, probabilities, maxDelayMs);
    const choice = options[index]?.choice ?? "";
    const outcome: DrawOutcome = { options, maxRegret, maxDelayMs, probabilities, entropyBits, choice, delayMs };
    const hashes = { seedHash: hashOfSeed(seed), nextSeedHash: hashOfSeed(nextSeed) };
    // With no `runId`, content could never be erased. So the terms are fixed now, and shown with the seed.
    const sealed = subject.runId === undefined ? sealContent(termsOf(outcome)) : undefined;
    outcome.termsSalt = sealed?.salt;
    const facts = { draw: id, point, entropyBits, previous: previous?.seq, ...hashes, termsDigest: sealed?.digest };
    const content = sealed ? undefined : termsOf(outcome);
    const { seq } = tx.append({ kind: "draw.made", ...subject, facts }, { content });
    const data = { seq, agent, run, id, point, outcome: JSON.stringify(outcome), seed, nextSeed };
    return answerOf(await tx.db.draw.create({ data }));
  });
}

export async function readDraw(db: Db, agent: string, run: string, id: string) {
  const draw = await findDraw(db, agent, run, id);
  if (!draw) throw notFound("draw", id);
  return answerOf(draw);
}

/** The draw that a decision names, if it follows it. */
export async function followedDraw(tx: Tx, agent: string, step: StepHead<"decide">, id: string): Promise<Draw | Fault> {
  const fault = (code: string, what: string): Fault => ({
    code,
    path: "draw",
    message: `${what}, so this decision is not randomized. The agent may go on. To be randomized, ask for a draw and take its choice.`,
  });
  const draw = await findDraw(tx.db, agent, step.run, id);
  if (!draw) return fault("draw_unknown", "This run has no such draw");
  if (draw.usedBy !== null && draw.usedBy !== step.id)
    return fault("draw_spent", "Another decision has used this draw");
  const follows = (step.point ?? draw.point) === draw.point && (step.choice ?? step.tool) === outcomeOf(draw).choice;
  return follows ? draw : fault("draw_ignored", "The draw gave another choice, or was for another point");
}

const firstDenials = defineRecollection<Map<number, string>>("denied draws", {
  start: () => new Map(),
  add(denials, step) {
    const { draw } = noteOf(step);
    if (draw !== undefined && step.outcome === "deny" && !denials.has(draw)) denials.set(draw, step.id);
  },
});

/** A denied decision shows its draw's pick and leaves the draw standing, so following it again is no new trial. */
export function wasShownBefore(history: RunHistory, drawSeq: number | undefined, decision: string): boolean {
  const denial = drawSeq === undefined ? undefined : history.recall(firstDenials).get(drawSeq);
  return denial !== undefined && denial !== decision;
}

/** Only the act of the decision that used a draw reveals it: a draw that still stands must stay secret. */
export async function revealSeed(tx: Tx, drawSeq: number, runId: number, decision?: string): Promise<void> {
  const draw = await tx.db.draw.findUnique({ where: { seq: drawSeq } });
  if (!draw || draw.usedBy !== decision || draw.revealedSeq !== null) return;
  const { agent, run, id, seed } = draw;
  const outcome = outcomeOf(draw);
  const { choice, delayMs, termsSalt } = outcome;
  const { seq } = tx.append(
    { kind: "draw.revealed", actor: MEASURER, agent, run, runId, facts: { draw: id, drawSeq, seed } },
    { content: { choice, delayMs, termsSalt, terms: termsSalt && termsOf(outcome) } },
  );
  await tx.db.draw.update({ where: { seq: drawSeq }, data: { revealedSeq: seq }, select: { seq: true } });
}
