import { livePage } from "@/app/_server/live-page";
import { traceSource } from "@/app/data/sources";
import { TraceScreen } from "@/components/peers/trace-screen";

export const metadata = { title: "Trace" };

export default livePage(traceSource, TraceScreen);
