import { drillSource } from "@/app/(dashboard)/drills/[id]/source";

export const { GET } = drillSource;
