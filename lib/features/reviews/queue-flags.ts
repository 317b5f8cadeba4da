// Flags are frequent, so a transaction gathers them and writes them together just before it commits.

import { createHmac } from "node:crypto";
import { insertRows } from "@/lib/base/db/rows";
import type { Review, ReviewSubject } from "@/lib/base/db/types";
import { rosterView } from "@/lib/features/fleet/agents/roster";
import type { Keys } from "@/lib/ledger/keyring";
import type { Leaf, LeafFinding } from "@/lib/ledger/leaf";
import type { Batch } from "@/lib/ledger/memory";
import type { Store } from "@/lib/ledger/store";
import type { Tx } from "@/lib/ledger/transaction";
import type { Finding } from "@/lib/rules/checks/check";
import { findingNamed, nameOfFinding } from "@/lib/rules/finding-names";
import { MAX_QUOTE_LENGTH } from "@/lib/rules/judging/exceptions";
import { DEFAULT_FLAG_LIFETIME_MS } from "@/lib/rules/policy/review-settings";
import { mutedUntil, mutesView } from "./mutes";
import { openFlagWith, storedFlagOf } from "./store";

const REPEAT_KEY_LENGTH = 22;

type FlagRow = Omit<
  Review,
  "flaggedBy" | "assignee" | "timeoutMs" | "alerted" | "veto" | "usedSeq" | `${"closed" | "bypass"}${string}`
>;

interface Repeats {
  row: FlagRow;
  subjects: Omit<ReviewSubject, "reviewId">[];
}

const newFlags: Batch<Map<string, Repeats>> = {
  create: () => new Map(),
  async flush(db, byKey) {
    const all = [...byKey.values()];
    const rows = all.map(({ row, subjects }) => ({ ...row, count: subjects.length }));
    await insertRows(db, "Review", rows, { key: ["id"], add: ["count"], max: ["lastAt", "dueAt"] });
    const subjects = all.flatMap(({ row, subjects }) => subjects.map((subject) => ({ ...subject, reviewId: row.id })));
    await insertRows(db, "ReviewSubject", subjects);
  },
};

/** `gist` is what a reviewer would judge: findings with the same gist are repeats. */
export type FlagFinding = LeafFinding & { peer?: string; gist?: string };

/** The marked text, or else the message apart from its figures, which differ from one repeat to the next. */
export const gistOf = (marked: string | undefined, finding: Finding): string =>
  marked?.slice(0, MAX_QUOTE_LENGTH) ?? finding.message.replace(/\d+/g, "0");

/** The same for flags that repeat each other. Keyed, because a gist may be personal data that is later erased. */
export function repeatKeyOf(keys: Keys, leaf: Leaf, flag: Pick<Review, "check" | "peer">, own: FlagFinding[]): string {
  const gists = [...new Set(own.map((finding) => `${finding.code} ${finding.gist}`))].sort();
  return createHmac("sha256", keys.keyFor("review-repeats"))
    .update(JSON.stringify([leaf.agent ?? "", flag.check, leaf.stage, leaf.tool, flag.peer, gists]))
    .digest("base64")
    .slice(0, REPEAT_KEY_LENGTH);
}

/** Queues one flag for each check or rule that flagged an entry. */
export async function queueFlags(store: Store, tx: Tx, leaf: Leaf, findings: FlagFinding[]): Promise<void> {
  const { seq, at, agent = "", runId = null, run = null, step = null, tool = null } = leaf;
  const policy = (await tx.view(rosterView)).get(agent)?.policy;
  const dueAt = at + (policy?.flagLifetimeMs ?? DEFAULT_FLAG_LIFETIME_MS);
  const mutes = await tx.view(mutesView);
  const batch = tx.batch(newFlags);
  for (const [position, name] of [...new Set(findings.map(nameOfFinding))].entries()) {
    const [{ check }, own] = [findingNamed(name), findings.filter((finding) => nameOfFinding(finding) === name)];
    const code = own[0]?.code ?? null;
    const peer = own[0]?.peer ?? (leaf.kind === "step" ? leaf.facts?.peer : undefined) ?? null;
    const repeatKey = repeatKeyOf(store, leaf, { check, peer }, own);
    const subject = { seq, at, lastAt: at, agent, runId, run, step, tool, check, code, peer };
    const standing = { kind: "flag", state: "open", count: 0, dueAt, mutedUntil: mutedUntil(mutes, subject) };
    const id = batch.get(repeatKey)?.row.id ?? (await openFlagWith(tx.db, repeatKey)) ?? `review_${seq}_${position}`;
    const repeats = batch.get(repeatKey) ?? { row: { id, repeatKey, ...subject, ...standing }, subjects: [] };
    batch.set(repeatKey, repeats);
    repeats.subjects.push({ seq, at, runId, step });
  }
}

/** For entries that are not steps, such as a permit that never reported back. */
export async function queueOtherFlags(store: Store, tx: Tx): Promise<void> {
  for (const leaf of tx.appended) {
    if (leaf.kind === "step" || !leaf.findings) continue;
    const flagged = leaf.findings.filter(({ action }) => action === "flag");
    if (flagged.length > 0) await queueFlags(store, tx, leaf, flagged);
  }
}

/** The row that a flagged step joined, in this transaction or when it was first sent. */
export async function flagOfStep(tx: Tx, runId: number, seq: number, name: string): Promise<string | undefined> {
  for (const { row, subjects } of tx.batch(newFlags).values())
    if (nameOfFinding(row) === name && subjects.some((subject) => subject.seq === seq)) return row.id;
  return storedFlagOf(tx.db, runId, seq, findingNamed(name));
}
