import { ledgerSource } from "@/app/(dashboard)/ledger/source";

export const { GET } = ledgerSource;
