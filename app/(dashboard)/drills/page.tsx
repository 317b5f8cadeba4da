import type { PageProps } from "@/app/_server/page";
import { DrillsScreen } from "@/components/drills/drills-screen";
import { drillsSource } from "./source";

export const metadata = { title: "Drills" };

export default async function DrillsPage({ searchParams }: PageProps) {
  return <DrillsScreen live={await drillsSource.first(await searchParams)} />;
}
