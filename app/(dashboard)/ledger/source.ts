import { defineSource } from "@/app/_server/source";
import { readLedgerPage } from "@/lib/features/records/queries";
import { ledgerFilterSchema } from "@/lib/features/records/search";

export const ledgerSource = defineSource({
  name: "ledger",
  params: ledgerFilterSchema,
  load: (db, filter, { person }) => readLedgerPage(db, filter, person.role),
});
