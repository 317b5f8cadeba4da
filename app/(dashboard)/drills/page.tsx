import { livePage } from "@/app/_server/live-page";
import { drillsSource } from "@/app/data/sources";
import { DrillsScreen } from "@/components/drills/drills-screen";

export const metadata = { title: "Drills" };

export default livePage(drillsSource, DrillsScreen);
