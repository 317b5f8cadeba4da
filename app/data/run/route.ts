import { runSource } from "@/app/(dashboard)/runs/[id]/source";

export const { GET } = runSource;
