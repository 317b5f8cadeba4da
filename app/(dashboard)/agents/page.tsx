import type { PageProps } from "@/app/_server/page";
import { AgentsScreen } from "@/components/agents/agents-screen";
import { agentsSource } from "./source";

export const metadata = { title: "Agents" };

export default async function AgentsPage({ searchParams }: PageProps) {
  return <AgentsScreen live={await agentsSource.first(await searchParams)} />;
}
