// Each way in, with its snippet. Tests run every one, and docs/connecting.md shows the same text.
import { shellWord } from "@/lib/adapters/hooks/settings";
import type { ProtocolName } from "@/lib/features/fleet/upstreams/fields";

interface Connection {
  url: string;
  key: string;
  /** The path of bin/checksix.js. */
  cli: string;
}

export interface Way {
  id: string;
  label: string;
  instruction: string;
  /** It works only once this upstream is set. */
  upstream?: ProtocolName;
  snippet(connection: Connection): string;
}

const quoted = JSON.stringify;

export const WAYS: [Way, ...Way[]] = [
  {
    id: "sdk",
    label: "TypeScript SDK",
    instruction: "Save this as agent.mjs in the Checksix folder, and run it with node.",
    snippet: ({ url, key }) => `import { setTimeout as sleep } from "node:timers/promises";
import { supervise } from "@checksix/sdk";

await supervise({
  url: ${quoted(url)},
  key: ${quoted(key)},
  observe: ({ cycle }) => \`Ticket \${cycle} has arrived.\`,
  orient: (observation) => \`\${observation} It needs an answer.\`,
  decide: (_, { cycle }) => (cycle > 30 ? { done: true } : { tool: "answer", args: { ticket: cycle } }),
  act: ({ args }, { signal }) => sleep(2000, \`Answered ticket \${args.ticket}.\`, { signal }),
});
`,
  },
  {
    id: "python",
    label: "Python",
    instruction:
      "Install the client with pip, from sdk/python in the Checksix folder. Then run this with Python 3.11 or later.",
    snippet: ({ url, key }) => `from checksix import Checksix, tool

checksix = Checksix(url=${quoted(url)}, key=${quoted(key)})

@tool
def answer(ticket: int) -> str:
    return f"Answered ticket {ticket}."

with checksix.run() as run:
    run.observe("Ticket 1 has arrived.")
    print(answer(1))
`,
  },
  {
    id: "openai",
    label: "OpenAI proxy",
    instruction: "Start your agent with these settings. Chat Completions and Responses both work.",
    upstream: "openai",
    snippet: ({ url, key }) => `export OPENAI_BASE_URL=${shellWord(`${url}/proxy/openai/v1`)}
export OPENAI_API_KEY=${key}
`,
  },
  {
    id: "anthropic",
    label: "Anthropic proxy",
    instruction: "Start your agent with these settings.",
    upstream: "anthropic",
    snippet: ({ url, key }) => `export ANTHROPIC_BASE_URL=${shellWord(`${url}/proxy/anthropic`)}
export ANTHROPIC_API_KEY=${key}
`,
  },
  {
    id: "azure",
    label: "Azure OpenAI proxy",
    instruction: "Start your agent with these settings.",
    upstream: "azure",
    snippet: ({ url, key }) => `export AZURE_OPENAI_ENDPOINT=${shellWord(`${url}/proxy/azure`)}
export AZURE_OPENAI_API_KEY=${key}
`,
  },
  {
    id: "gemini",
    label: "Gemini proxy",
    instruction: "Start your agent with these settings.",
    upstream: "gemini",
    snippet: ({ url, key }) => `export GOOGLE_GEMINI_BASE_URL=${shellWord(`${url}/proxy/gemini`)}
export GEMINI_API_KEY=${key}
`,
  },
  {
    id: "mcp",
    label: "MCP proxy",
    instruction: "Put this in your MCP client's settings, with your server's command and its arguments after the --.",
    snippet: ({ url, key, cli }) => `{
  "mcpServers": {
    "supervised": {
      "command": "node",
      "args": [${quoted(cli)}, "mcp", "--", "SERVER_COMMAND"],
      "env": { "CHECKSIX_URL": ${quoted(url)}, "CHECKSIX_KEY": ${quoted(key)} }
    }
  }
}
`,
  },
  {
    id: "hooks",
    label: "Claude Code",
    instruction: "Run this where Claude Code runs, and add what it prints to .claude/settings.local.json.",
    snippet: ({ url, key, cli }) => `node ${shellWord(cli)} hooks settings --url ${shellWord(url)} --key ${key}
`,
  },
  {
    id: "ai",
    label: "Vercel AI SDK",
    instruction: "Wrap the options of generateText or streamText, with your own model and tools.",
    snippet: ({ url, key }) => `import { Checksix } from "@checksix/sdk";
import { supervised } from "@checksix/sdk/ai";
import { generateText } from "ai";

const checksix = new Checksix({ url: ${quoted(url)}, key: ${quoted(key)} });
const { text } = await generateText(supervised(checksix, { model: "openai/gpt-5", tools: {}, prompt: "Say hello." }));
console.log(text);
`,
  },
  {
    id: "langchain",
    label: "LangChain",
    instruction:
      "Wrap the options of createAgent, createReactAgent or createSupervisor, with your own model and tools.",
    snippet: ({ url, key }) => `import { Checksix } from "@checksix/sdk";
import { supervised } from "@checksix/sdk/langchain";
import { createAgent } from "langchain";

const checksix = new Checksix({ url: ${quoted(url)}, key: ${quoted(key)} });
const agent = createAgent(supervised(checksix, { model: "openai:gpt-5", tools: [] }));
const { messages } = await agent.invoke({ messages: "Say hello." });
console.log(messages.at(-1).text);
`,
  },
  {
    id: "langchain-python",
    label: "LangChain for Python",
    instruction:
      "Install the client with pip, from sdk/python in the Checksix folder. Then wrap the keywords of create_agent, with your own model and tools.",
    snippet: ({ url, key }) => `from checksix import Checksix
from checksix.langchain import supervised
from langchain.agents import create_agent

checksix = Checksix(url=${quoted(url)}, key=${quoted(key)})
agent = create_agent(**supervised(checksix, model="openai:gpt-5", tools=[]))
print(agent.invoke({"messages": "Say hello."})["messages"][-1].text)
`,
  },
  {
    id: "openai-agents",
    label: "OpenAI Agents",
    instruction: "Run your agents with this runner. List each one that has a key of its own, with its client.",
    snippet: ({ url, key }) => `import { Checksix } from "@checksix/sdk";
import { supervised } from "@checksix/sdk/openai-agents";
import { Agent } from "@openai/agents";

const checksix = new Checksix({ url: ${quoted(url)}, key: ${quoted(key)} });
const agent = new Agent({ name: "Greeter" });
const { finalOutput } = await supervised([[agent, checksix]]).run(agent, "Say hello.");
console.log(finalOutput);
`,
  },
  {
    id: "openai-agents-python",
    label: "OpenAI Agents for Python",
    instruction:
      "Install the client with pip, from sdk/python in the Checksix folder. Then run your agents with this runner.",
    snippet: ({ url, key }) => `from agents import Agent
from checksix import Checksix
from checksix.openai_agents import supervised

checksix = Checksix(url=${quoted(url)}, key=${quoted(key)})
print(supervised(checksix).run_sync(Agent(name="Greeter"), "Say hello.").final_output)
`,
  },
  {
    id: "ofrep",
    label: "OpenFeature",
    instruction: "For a job that is not an agent: ask before each piece of work, and keep false as the default.",
    snippet: ({ url, key }) => `import { OFREPProvider } from "@openfeature/ofrep-provider";
import { OpenFeature } from "@openfeature/server-sdk";

const headers = [["Authorization", ${quoted(`Bearer ${key}`)}]];
await OpenFeature.setProviderAndWait(new OFREPProvider({ baseUrl: ${quoted(url)}, headers }));
const mayRun = await OpenFeature.getClient().getBooleanValue("may-run", false, { targetingKey: "nightly-export" });
console.log(mayRun ? "Running." : "Halted.");
`,
  },
  {
    id: "http",
    label: "HTTP",
    instruction:
      "Send each step, and go on only if the outcome is proceed or flag. Give each task a new run, and each of its steps a new id.",
    snippet: ({ url, key }) => `curl -sS ${shellWord(`${url}/v1/steps`)} \\
  -H 'Authorization: Bearer ${key}' -H 'Content-Type: application/json' \\
  -d '{"id": "1", "run": "hello-'"$(date +%s)-$RANDOM"'", "stage": "observe", "content": "Hello."}'
`,
  },
];
