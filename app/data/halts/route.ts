import { haltsSource } from "@/app/(dashboard)/halts/source";

export const { GET } = haltsSource;
