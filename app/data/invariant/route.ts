import { invariantSource } from "@/app/(dashboard)/invariants/[code]/source";

export const { GET } = invariantSource;
