import type { PageProps } from "@/app/_server/page";
import { haltsSource, instancesSource } from "@/app/data/sources";
import { HaltsScreen } from "@/components/halts/halts-screen";

export const metadata = { title: "Halts" };

export default async function HaltsPage({ searchParams }: PageProps) {
  const { agent, ...filter } = await searchParams;
  return <HaltsScreen live={await haltsSource.first(filter)} instances={await instancesSource.first({ agent })} />;
}
