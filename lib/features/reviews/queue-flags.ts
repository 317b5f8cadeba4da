// Flags are frequent, so a transaction gathers them and writes them together just before it commits.

import { createHmac } from "node:crypto";
import { insertRows, queryRows } from "@/lib/base/db/sql";
import type { Db, Review, ReviewSubject } from "@/lib/base/db/types";
import { inBatchesOf, placeholders } from "@/lib/base/lists";
import { rosterView } from "@/lib/features/fleet/agents/roster";
import type { Leaf, LeafFinding } from "@/lib/ledger/leaf";
import type { Batch } from "@/lib/ledger/memory";
import type { Store } from "@/lib/ledger/store";
import type { Tx } from "@/lib/ledger/transaction";
import { DEFAULT_FLAG_LIFETIME_MS } from "@/lib/rules/policy/review-settings";
import { mutedUntil, mutesView } from "./mutes";

const REPEAT_KEY_LENGTH = 22;
const MAX_KEYS_PER_QUERY = 500;

type FlagRow = Omit<
  Review,
  "flaggedBy" | "assignee" | "timeoutMs" | "alerted" | "veto" | "usedSeq" | `${"closed" | "bypass"}${string}`
>;

interface Repeats {
  row: FlagRow;
  subjects: Omit<ReviewSubject, "reviewId">[];
  /** Answers wait for the commit, so they can still be told which row they joined. */
  answers: { review?: string }[];
}

async function joinOpenRows(db: Db, byKey: Map<string, Repeats>): Promise<void> {
  for (const some of inBatchesOf(MAX_KEYS_PER_QUERY, [...byKey.keys()])) {
    const sql = `SELECT "id", "repeatKey" FROM "Review" WHERE "repeatKey" IN (${placeholders(some)})`;
    for (const { id, repeatKey } of await queryRows<{ id: string; repeatKey: string }>(db, sql, ...some)) {
      const repeats = byKey.get(repeatKey);
      if (repeats) repeats.row.id = id;
    }
  }
}

const newFlags: Batch<Map<string, Repeats>> = {
  create: () => new Map(),
  async flush(db, byKey) {
    await joinOpenRows(db, byKey);
    const all = [...byKey.values()];
    const rows = all.map(({ row, subjects }) => ({ ...row, count: subjects.length }));
    await insertRows(db, "Review", rows, { key: ["id"], update: { count: "add", lastAt: "max", dueAt: "max" } });
    const subjects = all.flatMap(({ row, subjects }) => subjects.map((subject) => ({ ...subject, reviewId: row.id })));
    await insertRows(db, "ReviewSubject", subjects);
    for (const { row, answers } of all) for (const answer of answers) answer.review = row.id;
  },
};

/** `gist` is what a reviewer would judge: findings with the same gist are repeats. */
export type FlagFinding = LeafFinding & { peer?: string; gist?: string };

/** Queues one flag for each check that flagged an entry. Returns the first one's list of answers to complete. */
export async function queueFlags(store: Store, tx: Tx, leaf: Leaf, findings: FlagFinding[]) {
  const { seq, at, agent = "", runId = null, run = null, step = null, tool = null } = leaf;
  const policy = (await tx.view(rosterView)).get(agent)?.policy;
  const dueAt = at + (policy?.flagLifetimeMs ?? DEFAULT_FLAG_LIFETIME_MS);
  const mutes = await tx.view(mutesView);
  const batch = tx.batch(newFlags);
  const checks = [...new Set(findings.map(({ check }) => check))];
  const queued = checks.map((check, position) => {
    const own = findings.filter((finding) => finding.check === check);
    const code = own[0]?.code ?? null;
    const peer = own[0]?.peer ?? (typeof leaf.facts?.peer === "string" ? leaf.facts.peer : null);
    const gists = [...new Set(own.map((finding) => `${finding.code} ${finding.gist}`))].sort();
    // Keyed, because a gist may be personal data that is later erased.
    const repeatKey = createHmac("sha256", store.keyFor("review-repeats"))
      .update(JSON.stringify([agent, check, leaf.stage, tool, peer, gists]))
      .digest("base64")
      .slice(0, REPEAT_KEY_LENGTH);
    const subject = { seq, at, lastAt: at, agent, runId, run, step, tool, check, code, peer };
    const standing = { kind: "flag", state: "open", count: 0, dueAt, mutedUntil: mutedUntil(mutes, subject) };
    const row = { id: `review_${seq}_${position}`, repeatKey, ...subject, ...standing };
    const repeats = batch.get(repeatKey) ?? { row, subjects: [], answers: [] };
    batch.set(repeatKey, repeats);
    repeats.subjects.push({ seq, at, runId, step });
    return repeats;
  });
  return queued[0]?.answers;
}

/** For entries that are not steps, such as a permit that never reported back. */
export async function queueOtherFlags(store: Store, tx: Tx): Promise<void> {
  for (const leaf of tx.appended) {
    if (leaf.kind === "step" || !leaf.findings) continue;
    const flagged = leaf.findings.filter(({ action }) => action === "flag");
    if (flagged.length > 0) await queueFlags(store, tx, leaf, flagged);
  }
}

/** Gives a flagged step that was sent again the row that it joined the first time. */
export async function recallFlag(
  tx: Tx,
  runId: number,
  seq: number,
  check: string | undefined,
  answer: { review?: string },
) {
  for (const { row, subjects, answers } of tx.batch(newFlags).values()) {
    if (row.check === check && subjects.some((subject) => subject.seq === seq)) return void answers.push(answer);
  }
  const [found] = await queryRows<{ id: string }>(
    tx.db,
    `SELECT r."id" FROM "ReviewSubject" s JOIN "Review" r ON r."id" = s."reviewId"
     WHERE s."runId" = ? AND s."seq" = ? AND r."check" = ? AND r."flaggedBy" IS NULL`,
    runId,
    seq,
    check ?? "",
  );
  answer.review = found?.id ?? answer.review;
}
