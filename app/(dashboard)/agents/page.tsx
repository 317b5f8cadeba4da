import { livePage } from "@/app/_server/live-page";
import { agentsSource } from "@/app/data/sources";
import { AgentsScreen } from "@/components/agents/agents-screen";

export const metadata = { title: "Agents" };

export default livePage(agentsSource, AgentsScreen);
