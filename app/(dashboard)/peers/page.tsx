import { livePage } from "@/app/_server/live-page";
import { peersSource } from "@/app/data/sources";
import { PeersScreen } from "@/components/peers/peers-screen";

export const metadata = { title: "Peers" };

export default livePage(peersSource, PeersScreen);
