// Policies are compared outside the ledger's lock, so that no halt waits. The result counts only if, under the lock, they
// still have the versions that were compared.
import type { Pool } from "@/lib/base/pool/pool";
import { Problem } from "@/lib/base/problem";
import { latestPoliciesOf, latestVersionsOf } from "@/lib/features/fleet/store";
import type { Actor } from "@/lib/ledger/leaf";
import type { Store } from "@/lib/ledger/store";
import type { Tx } from "@/lib/ledger/transaction";
import { FLEET, ownerOf, type PolicyOwner } from "@/lib/rules/layers/owner";
import compareLayers, { type Comparison } from "./compare-layers.worker";

const MAX_COMPARISONS = 20;

type Terms = ReturnType<typeof compareLayers.work>;

/** An operation calls it once, before it changes anything, and may then be run again from its start. */
export type Compare = (comparison: Comparison) => Promise<Terms>;

/** The caller sees this only if the policies change during every comparison. */
class NotCompared extends Problem {
  constructor(readonly compare: () => Promise<void>) {
    super(
      503,
      "policies_busy",
      "The policies kept changing while they were compared. Nothing was changed; try again.",
      {
        retryAfterSeconds: 1,
      },
    );
  }
}

/** The stored policies on which the result depends. */
function ownersIn({ edits, teamTags, pairs }: Comparison): PolicyOwner[] {
  const [edited, paired] = [new Set(edits.map(({ owner }) => owner.tag)), new Set(pairs.flatMap(({ tags }) => tags))];
  const others = [...paired].filter((tag) => !edited.has(tag)).map((tag) => ownerOf({ tag }));
  if (teamTags === null) return others;
  return [FLEET, ...others, ...edits.flatMap(({ owner, tags }) => [owner, ...tags.map((tag) => ownerOf({ tag }))])];
}

/** A command of the CLI has no pool, and no halts to serve. */
export async function writeCompared<Result>(
  { db, writer, pool }: Store & { pool?: Pool },
  actor: Actor,
  operation: (tx: Tx, compare: Compare) => Promise<Result>,
): Promise<Result> {
  let known: { basis: string; terms: Terms } | undefined;

  async function compareUnderLock(tx: Tx, comparison: Comparison): Promise<Terms> {
    const { edits, teamTags, pairs } = comparison;
    if (teamTags === null && pairs.length === 0) return [];
    const owners = ownersIn(comparison);
    const basis = JSON.stringify([await latestVersionsOf(tx.db, owners), [...edits, ...pairs].map(({ tags }) => tags)]);
    if (known?.basis === basis) return known.terms;
    throw new NotCompared(async () => {
      const rows = await latestPoliciesOf(db, owners);
      const texts = [...rows.map(({ document }) => document), ...edits.map(({ text }) => text)];
      const [input, bytes] = [{ ...comparison, rows }, texts.reduce((sum, { length }) => sum + length, 0)];
      const terms = pool ? await pool.run(compareLayers, input, { lane: actor, bytes }) : compareLayers.work(input);
      known = { basis, terms };
    });
  }

  for (let compared = 0; ; compared++) {
    try {
      return await writer.write((tx) => operation(tx, (comparison) => compareUnderLock(tx, comparison)));
    } catch (error) {
      if (!(error instanceof NotCompared) || compared === MAX_COMPARISONS) throw error;
      await error.compare();
    }
  }
}
