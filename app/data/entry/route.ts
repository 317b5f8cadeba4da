import { entrySource } from "@/app/(dashboard)/ledger/[seq]/source";

export const { GET } = entrySource;
