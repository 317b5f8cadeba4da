import type { PageProps } from "@/app/_server/page";
import { DeliveriesScreen } from "@/components/alerts/deliveries-screen";
import { deliveriesSource } from "../source";

export const metadata = { title: "Delivery log" };

export default async function DeliveriesPage({ searchParams }: PageProps) {
  return <DeliveriesScreen live={await deliveriesSource.first(await searchParams)} />;
}
