import { livePage } from "@/app/_server/live-page";
import { runsSource } from "@/app/data/sources";
import { RunsScreen } from "@/components/runs/runs-screen";

export const metadata = { title: "Runs" };

export default livePage(runsSource, RunsScreen);
