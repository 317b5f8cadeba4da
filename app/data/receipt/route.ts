import { receiptSource } from "@/app/(dashboard)/halts/[id]/source";

export const { GET } = receiptSource;
