import { livePage } from "@/app/_server/live-page";
import { observationsSource } from "@/app/data/sources";
import { ObservationsScreen } from "@/components/peers/observations-screen";

export const metadata = { title: "Observations" };

export default livePage(observationsSource, ObservationsScreen);
