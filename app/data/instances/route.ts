import { instancesSource } from "@/app/(dashboard)/halts/source";

export const { GET } = instancesSource;
