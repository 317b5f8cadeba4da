import { findingsSource } from "@/app/(dashboard)/findings/source";

export const { GET } = findingsSource;
