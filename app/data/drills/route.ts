import { drillsSource } from "@/app/(dashboard)/drills/source";

export const { GET } = drillsSource;
