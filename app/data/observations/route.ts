import { observationsSource } from "@/app/(dashboard)/peers/source";

export const { GET } = observationsSource;
