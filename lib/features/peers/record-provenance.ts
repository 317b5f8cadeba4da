import { insertRows } from "@/lib/base/db/rows";
import type { Provenance as ProvenanceRow } from "@/lib/base/db/types";
import type { StepLeaf } from "@/lib/features/runs/step-entry";
import type { ProvenanceFacts } from "@/lib/ledger/facts";
import type { Batch } from "@/lib/ledger/memory";
import type { Tx } from "@/lib/ledger/transaction";
import { totalOf } from "@/lib/rules/inversion/exposure";
import type { InversionNote } from "@/lib/rules/inversion/note";
import type { Provenance } from "@/lib/rules/inversion/provenance";
import { MEASURER } from "./facts";

const provenanceRows: Batch<ProvenanceRow[]> = {
  create: () => [],
  flush: (db, rows) => insertRows(db, "Provenance", rows),
};

/** Appends the receipt of something that a peer wrote. */
export function recordProvenance(tx: Tx, leaf: StepLeaf, provenance: Provenance, note: InversionNote): void {
  const { seq, agent, run, runId, step } = leaf;
  const { peer, basis, match, teammate, shares } = provenance;
  const facts: ProvenanceFacts = {
    observation: seq,
    stage: leaf.stage,
    source: leaf.facts?.source ?? "PEER_INFLUENCED",
    channel: note.channel ?? leaf.tool,
    peer,
    basis,
    digest: leaf.contentDigest,
    bytes: note.bytes ?? 0,
    teammate: teammate || undefined,
    carries: totalOf(shares),
    origin: match && { agent: match.agent, runId: match.runId, seq: match.seq, letters: match.letters },
  };
  const receipt = tx.append({ kind: "provenance.recorded", actor: MEASURER, agent, run, runId, step, facts });
  const origin = { originSeq: match?.seq ?? null, originRunId: match?.runId ?? null };
  tx.batch(provenanceRows).push({ seq, receiptSeq: receipt.seq, agent, runId, peer, ...origin });
}
