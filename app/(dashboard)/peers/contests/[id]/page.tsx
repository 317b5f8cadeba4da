import { livePage } from "@/app/_server/live-page";
import { contestSource } from "@/app/data/sources";
import { ContestScreen } from "@/components/peers/contest-screen";

export const metadata = { title: "Contest" };

export default livePage(contestSource, ContestScreen);
