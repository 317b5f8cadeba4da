import { queueSource } from "@/app/(dashboard)/reviews/source";

export const { GET } = queueSource;
