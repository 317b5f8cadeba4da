import { runsSource } from "@/app/(dashboard)/runs/source";

export const { GET } = runsSource;
