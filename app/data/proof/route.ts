import { proofSource } from "@/app/(dashboard)/drills/source";

export const { GET } = proofSource;
