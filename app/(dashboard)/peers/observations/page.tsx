import type { PageProps } from "@/app/_server/page";
import { observationsSource } from "@/app/(dashboard)/peers/source";
import { ObservationsScreen } from "@/components/peers/observations-screen";

export const metadata = { title: "Observations" };

export default async function ObservationsPage({ searchParams }: PageProps) {
  return <ObservationsScreen live={await observationsSource.first(await searchParams)} />;
}
