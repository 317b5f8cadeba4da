import { defineSource } from "@/app/_server/source";
import { readLedgerPage } from "@/lib/evidence/queries";
import { ledgerFilterSchema } from "@/lib/evidence/search";

export const ledgerSource = defineSource({
  name: "ledger",
  params: ledgerFilterSchema,
  load: (db, filter, { person }) => readLedgerPage(db, filter, person.role),
});
