import { accountSource } from "@/app/(dashboard)/account/source";

export const { GET } = accountSource;
