import { overviewSource } from "@/app/(dashboard)/source";

export const { GET } = overviewSource;
