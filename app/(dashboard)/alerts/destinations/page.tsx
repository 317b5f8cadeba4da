import { livePage } from "@/app/_server/live-page";
import { destinationsSource } from "@/app/data/sources";
import { DestinationsScreen } from "@/components/alerts/destinations-screen";

export const metadata = { title: "Alert destinations" };

export default livePage(destinationsSource, DestinationsScreen);
