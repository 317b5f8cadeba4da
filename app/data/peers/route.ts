import { peersSource } from "@/app/(dashboard)/peers/source";

export const { GET } = peersSource;
