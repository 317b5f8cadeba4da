import { livePage } from "@/app/_server/live-page";
import { alertsSource } from "@/app/data/sources";
import { AlertsScreen } from "@/components/alerts/alerts-screen";

export const metadata = { title: "Alerts" };

export default livePage(alertsSource, AlertsScreen);
