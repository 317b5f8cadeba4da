import { agentsSource } from "@/app/(dashboard)/agents/source";

export const { GET } = agentsSource;
