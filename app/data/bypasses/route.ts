import { bypassesSource } from "@/app/(dashboard)/reviews/source";

export const { GET } = bypassesSource;
