import type { PageProps } from "@/app/_server/page";
import { agentSource } from "@/app/data/sources";
import { AgentScreen } from "@/components/agents/agent-screen";

export const metadata = { title: "Agent" };

export default async function AgentPage({ params, searchParams }: PageProps<{ name: string }>) {
  const name = decodeURIComponent((await params).name);
  return <AgentScreen live={await agentSource.first({ ...(await searchParams), name })} />;
}
