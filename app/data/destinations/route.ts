import { destinationsSource } from "@/app/(dashboard)/alerts/source";

export const { GET } = destinationsSource;
