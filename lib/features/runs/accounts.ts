// The accounts that a step draws on: its run's, its ancestors', and those of the conversations that they are turns of.

import { insertRows, type OnConflict } from "@/lib/base/db/rows";
import type { Conversation } from "@/lib/base/db/types";
import type { Roster } from "@/lib/features/fleet/agents/roster";
import { isSeenWith } from "@/lib/features/fleet/teams/sight";
import type { Batch } from "@/lib/ledger/memory";
import type { Tx } from "@/lib/ledger/transaction";
import type { RunView } from "@/lib/rules/checks/check";
import { type Account, applyCharge, emptyAccount } from "@/lib/rules/run/account";
import { ANOTHER_TEAM } from "@/lib/rules/scope";
import { ACCOUNT_COLUMNS, type Lineage, type LiveRun, saveRun } from "./live-runs";
import { conversationById } from "./store";

interface SharedAccount {
  row: Conversation;
  /** Whose budget binds it. */
  agent: string;
}

const REPLACE: OnConflict<"Conversation"> = { key: ["id"], replace: ["turns", ...ACCOUNT_COLUMNS] };

const used: Batch<{ byId: Map<number, Conversation>; changed: Set<Conversation> }> = {
  create: () => ({ byId: new Map(), changed: new Set() }),
  flush: (db, { changed }) => insertRows(db, "Conversation", [...changed], REPLACE),
};

/** Most conversations have one turn, so the row is made at the second, with what the first has spent. */
export function joinConversation(tx: Tx, run: LiveRun, earlierTurn: LiveRun): void {
  const { row } = earlierTurn;
  if (row.conversationId === null) {
    const conversation = { id: row.id, turns: 1, estimatedTokens: row.estimatedTokens, ...emptyAccount() };
    applyCharge(conversation, row);
    tx.batch(used).byId.set(row.id, conversation);
    row.conversationId = row.id;
    saveRun(tx, earlierTurn);
  }
  run.row.conversationId = row.conversationId;
}

export async function conversationsOf(tx: Tx, lineage: Lineage): Promise<SharedAccount[]> {
  const found: SharedAccount[] = [];
  for (const { row: run } of lineage) {
    const { conversationId: id, agent } = run;
    if (id === null || found.some(({ row }) => row.id === id)) continue;
    const { byId } = tx.batch(used);
    const row = byId.get(id) ?? (await conversationById(tx.db, id));
    if (!row) throw new Error(`The conversation of run ${run.id} is missing.`);
    byId.set(id, row);
    found.push({ row, agent });
  }
  return found;
}

export interface Drawing {
  lineage: Lineage;
  /** Those that the run or its ancestors are turns of. */
  conversations: SharedAccount[];
}

/** The conversation to which this step adds a turn, if it is a later turn's first. */
export const conversationJoined = ({ lineage: [{ row }], conversations }: Drawing): Conversation | undefined =>
  row.steps === 0 && row.conversationId !== null ? conversations[0]?.row : undefined;

export function accountsOf({ lineage, conversations, roster }: Drawing & { roster: Roster }) {
  const budgetOf = (agent: string) => roster.get(agent)?.policy.budget;
  const own = roster.get(lineage[0].row.agent) ?? { tags: [] };
  const accounts: RunView["accounts"] = lineage.map(({ row }) => ({
    // A finding quotes it, and is read by the team of the run that has the finding.
    run: isSeenWith(own, roster.get(row.agent)) ? row.name : ANOTHER_TEAM,
    account: row,
    budget: budgetOf(row.agent),
  }));
  for (const { row, agent } of conversations) accounts.push({ account: row, budget: budgetOf(agent) });
  return accounts;
}

export function chargeAccounts(
  { tx, lineage, conversations }: Drawing & { tx: Tx },
  charge: Account,
  estimatedTokens = 0,
): void {
  for (const { row } of [...lineage, ...conversations]) {
    applyCharge(row, charge);
    if (estimatedTokens > 0)
      row.estimatedTokens = Math.min(row.spentTokens, (row.estimatedTokens ?? 0) + estimatedTokens);
  }
  for (const run of lineage) saveRun(tx, run);
  for (const { row } of conversations) tx.batch(used).changed.add(row);
}
