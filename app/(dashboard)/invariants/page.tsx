import { livePage } from "@/app/_server/live-page";
import { invariantsSource } from "@/app/data/sources";
import { InvariantsScreen } from "@/components/invariants/invariants-screen";

export const metadata = { title: "Invariants" };

export default livePage(invariantsSource, InvariantsScreen);
