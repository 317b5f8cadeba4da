import type { PageProps } from "@/app/_server/page";
import { AlertsScreen } from "@/components/alerts/alerts-screen";
import { alertsSource } from "./source";

export const metadata = { title: "Alerts" };

export default async function AlertsPage({ searchParams }: PageProps) {
  return <AlertsScreen live={await alertsSource.first(await searchParams)} />;
}
