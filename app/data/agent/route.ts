import { agentSource } from "@/app/(dashboard)/agents/[name]/source";

export const { GET } = agentSource;
