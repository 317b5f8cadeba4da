import { livePage } from "@/app/_server/live-page";
import { drillSource } from "@/app/data/sources";
import { ReportScreen } from "@/components/drills/report-screen";

export const metadata = { title: "Drill report" };

export default livePage(drillSource, ReportScreen);
