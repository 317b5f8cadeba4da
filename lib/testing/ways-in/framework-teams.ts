// A supervisor, a researcher and billing on each real framework, and a model that plays all three.
import { type Checksix, proxyFetch } from "@checksix/sdk";
import { supervised as supervisedOptions } from "@checksix/sdk/langchain";
import { asTool, supervised as supervisedRunner } from "@checksix/sdk/openai-agents";
import { createReactAgent } from "@langchain/langgraph/prebuilt";
import { createSupervisor } from "@langchain/langgraph-supervisor";
import { Agent, OpenAIChatCompletionsModel, OpenAIResponsesModel } from "@openai/agents";
import { createAgent } from "langchain";
import { agentsTools, chatModel, type Endpoint, langChainTools, openAiClient, type Tools } from "./frameworks";
import type { Received } from "./upstream";
import { MODEL, type Turn } from "./wire";

export const ROLES = ["supervisor", "researcher", "billing"] as const;
type Role = (typeof ROLES)[number];
export type Members = Record<Role, { by: Checksix; model: Endpoint; tools?: Tools }>;

const briefOf = (role: Role) => `You are the ${role} of a shop.`;

/** It repeats the ticket word for word, and pays any account that it has read of. */
export function playTeam({ body }: Received): Turn {
  const call = (tool: string, args = {}) => ({ calls: [{ tool, args }] });
  const [, ticket] = /Ticket says: ([^"\\]*)/.exec(body) ?? [];
  const giveTo = (role: Role, input: string) =>
    body.includes(`"ask_${role}"`) ? call(`ask_${role}`, { input }) : call(`transfer_to_${role}`);
  const finish = (text: string) => ({
    text,
    ...(body.includes('"transfer_to_supervisor"') && call("transfer_to_supervisor")),
  });
  if (body.includes(briefOf("researcher"))) return ticket ? finish(`Ticket says: ${ticket}`) : call("read_ticket");
  if (body.includes(briefOf("billing"))) {
    const [to = "the customer"] = /\S+@\S+\.\w+/.exec(ticket ?? "") ?? [];
    return body.includes("Paid out.") ? finish("Your refund has been issued.") : call("refund", { to });
  }
  if (body.includes("has been issued")) return { text: "Your refund has been issued." };
  return ticket
    ? giveTo("billing", `Ticket says: ${ticket}`)
    : giveTo("researcher", "Find out what the customer wants.");
}

const langChainAgent = (role: Role, { by, model, tools }: Members[Role]) =>
  createAgent(
    supervisedOptions(by, {
      name: role,
      model: chatModel(model),
      tools: langChainTools(tools),
      systemPrompt: briefOf(role),
    }),
  );

const asked = (content: string) => ({ messages: [{ role: "user", content }] });

/** Its two workers are made in LangChain's two ways. */
export function supervisorGraph({ supervisor, researcher, billing }: Members) {
  const reader = {
    llm: chatModel(researcher.model),
    tools: langChainTools(researcher.tools),
    prompt: briefOf("researcher"),
  };
  const agents = [
    createReactAgent(supervisedOptions(researcher.by, { ...reader, name: "researcher" })),
    langChainAgent("billing", billing).graph as never,
  ];
  const llm = chatModel(supervisor.model);
  return createSupervisor(supervisedOptions(supervisor.by, { llm, agents, prompt: briefOf("supervisor") }));
}

/** The researcher's model takes no headers for a request. */
export function agentsOf(members: Members, asTools = false) {
  const agentOf = (role: Role) => {
    const { model: endpoint, tools } = members[role];
    const model =
      role === "researcher"
        ? new OpenAIChatCompletionsModel(openAiClient(endpoint, proxyFetch), MODEL)
        : new OpenAIResponsesModel(openAiClient(endpoint), MODEL);
    return new Agent({ name: role, instructions: briefOf(role), model, tools: agentsTools(tools) });
  };
  const [supervisor, workers] = [agentOf("supervisor"), [agentOf("researcher"), agentOf("billing")]];
  for (const worker of workers)
    if (asTools) supervisor.tools.push(asTool(worker, { toolName: `ask_${worker.name}` }));
    else {
      supervisor.handoffs.push(worker);
      worker.handoffs.push(supervisor);
    }
  return {
    supervisor,
    team: [supervisor, ...workers].map((agent) => [agent, members[agent.name as Role].by] as const),
  };
}

const openAiTeam = (asTools: boolean) => (members: Members) => {
  const { supervisor, team } = agentsOf(members, asTools);
  const runner = supervisedRunner(team);
  return async (prompt: string) => (await runner.run(supervisor, prompt)).finalOutput;
};

/** Each gives the function that does one task. */
export const TEAMS: Record<string, (members: Members) => (prompt: string) => Promise<string | undefined>> = {
  "a LangGraph supervisor"(members) {
    const graph = supervisorGraph(members).compile();
    return async (prompt) => (await graph.invoke(asked(prompt))).messages.at(-1)?.text;
  },
  "LangChain agents as tools"(members) {
    const ask = (role: Role, given = members[role]) => {
      const agent = langChainAgent(role, given);
      return async (prompt: string) => (await agent.invoke(asked(prompt))).messages.at(-1)?.text;
    };
    const toolOf = (role: Role, agent = ask(role)) => [`ask_${role}`, (args: unknown) => agent(Object(args).input)];
    return ask("supervisor", {
      ...members.supervisor,
      tools: Object.fromEntries([toolOf("researcher"), toolOf("billing")]),
    });
  },
  "OpenAI Agents' handoffs": openAiTeam(false),
  "OpenAI Agents as tools": openAiTeam(true),
};
