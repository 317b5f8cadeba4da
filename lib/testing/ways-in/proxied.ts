import OpenAI from "openai";
import { onTestFinished } from "vitest";
import { type TestServerOptions, testServer } from "@/lib/testing/server";
import { startUpstream } from "./upstream";

export const NEVER = new Promise(() => {});

/** A server with a mock upstream, and one agent that has OpenAI's client. */
export async function proxiedAgent(policy?: object, options?: TestServerOptions) {
  const server = await testServer(options);
  const upstream = await startUpstream();
  onTestFinished(upstream.close);
  await upstream.attach(server.admin);
  const agent = await server.admin.addAgent("billing", policy);
  return {
    ...server,
    upstream,
    agent,
    openai: new OpenAI({ baseURL: `${server.url}/proxy/openai/v1`, apiKey: agent.key, maxRetries: 0 }),
    runs: () => server.core.db.run.findMany({ orderBy: { id: "asc" } }),
    haltRun: (run: string) => server.admin.halt({ kind: "run", agent: agent.name, run }),
    /** The steps that cost something. */
    charged: async () => (await server.entries("step")).map(({ leaf }) => leaf).filter(({ usage }) => usage),
  };
}
