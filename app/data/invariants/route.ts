import { invariantsSource } from "@/app/(dashboard)/invariants/source";

export const { GET } = invariantsSource;
