import { livePage } from "@/app/_server/live-page";
import { overviewSource } from "@/app/data/sources";
import { OverviewScreen } from "@/components/overview/overview-screen";

export const metadata = { title: "Overview" };

export default livePage(overviewSource, OverviewScreen);
