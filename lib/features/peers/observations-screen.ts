// The provenance receipts of what one agent read from its peers.

import { z } from "zod";
import type { Db } from "@/lib/base/db/types";
import { PAGE_SIZE, pageOf, positionField } from "@/lib/base/paging";
import { expectKind } from "@/lib/ledger/leaf";
import { entriesAt } from "@/lib/ledger/read";
import { nameField } from "@/lib/rules/fields";
import { UNNAMED } from "@/lib/rules/inversion/note";

export const observationsParamsSchema = z.object({
  agent: nameField,
  peer: nameField.default(UNNAMED),
  before: positionField.optional(),
});

export async function listObservations(db: Db, { agent, peer, before }: z.infer<typeof observationsParamsSchema>) {
  const where = { agent, peer, seq: { lt: before } };
  const index = await db.provenance.findMany({ where, orderBy: { seq: "desc" }, take: PAGE_SIZE + 1 });
  const positions = index.map(({ receiptSeq }) => ({ seq: receiptSeq }));
  const receipts = (await entriesAt(db, positions, "desc")).map(({ leaf }) => {
    const { at, run = "", runId = 0, facts } = expectKind(leaf, "provenance.recorded");
    return { ...facts, at, run, runId };
  });
  return { agent, peer, ...pageOf(receipts, ({ observation }) => observation) };
}

export type Observations = Awaited<ReturnType<typeof listObservations>>;
