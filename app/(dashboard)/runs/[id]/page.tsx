import { livePage } from "@/app/_server/live-page";
import { runSource } from "@/app/data/sources";
import { RunScreen } from "@/components/runs/run-screen";

export const metadata = { title: "Run" };

export default livePage(runSource, RunScreen);
