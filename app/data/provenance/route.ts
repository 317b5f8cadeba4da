import { provenanceSource } from "@/app/(dashboard)/peers/source";

export const { GET } = provenanceSource;
