import { contestSource } from "@/app/(dashboard)/peers/source";

export const { GET } = contestSource;
