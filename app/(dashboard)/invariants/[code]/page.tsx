import { livePage } from "@/app/_server/live-page";
import { invariantSource } from "@/app/data/sources";
import { InvariantScreen } from "@/components/invariants/invariant-screen";

export const metadata = { title: "Invariant" };

export default livePage(invariantSource, InvariantScreen);
