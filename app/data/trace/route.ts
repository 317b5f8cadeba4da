import { traceSource } from "@/app/(dashboard)/peers/source";

export const { GET } = traceSource;
