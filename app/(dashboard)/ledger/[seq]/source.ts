import { z } from "zod";
import { defineSource } from "@/app/_server/source";
import { positionField } from "@/lib/base/paging";
import { readEntryDetail } from "@/lib/features/records/queries";

export const entrySource = defineSource({
  name: "entry",
  params: z.object({ seq: positionField }),
  load: (db, { seq }) => readEntryDetail(db, seq),
});
