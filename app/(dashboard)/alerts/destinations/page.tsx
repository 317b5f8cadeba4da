import type { PageProps } from "@/app/_server/page";
import { DestinationsScreen } from "@/components/alerts/destinations-screen";
import { destinationsSource } from "../source";

export const metadata = { title: "Alert destinations" };

export default async function DestinationsPage({ searchParams }: PageProps) {
  return <DestinationsScreen live={await destinationsSource.first(await searchParams)} />;
}
