import { evidenceSource } from "@/app/(dashboard)/reviews/source";

export const { GET } = evidenceSource;
