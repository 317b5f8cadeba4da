import { peopleSource } from "@/app/(dashboard)/people/source";

export const { GET } = peopleSource;
