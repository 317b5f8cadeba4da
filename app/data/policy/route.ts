import { policySource } from "@/app/(dashboard)/policy/source";

export const { GET } = policySource;
