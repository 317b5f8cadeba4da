import { deliveriesSource } from "@/app/(dashboard)/alerts/source";

export const { GET } = deliveriesSource;
