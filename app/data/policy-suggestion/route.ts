import { suggestionSource } from "@/app/(dashboard)/policy/source";

export const { GET } = suggestionSource;
