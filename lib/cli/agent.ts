import type { Command } from "commander";
import { parse } from "@/lib/base/parse";
import { print } from "@/lib/base/printable";
import { readSettings } from "@/lib/base/settings";
import { callServer } from "./client";
import { localActor, withLocalStore } from "./local-store";
import { warnOfTags } from "./warn-of-tags";

async function createInStore(body: object): Promise<{ key: string }> {
  const { createAgent, newAgentSchema } = await import("@/lib/pipeline/create-agent");
  const input = parse(newAgentSchema, body);
  // With CHECKSIX_URL set and no store here, a new store would be the wrong one.
  return withLocalStore(
    async (store) => {
      await warnOfTags(input.tags, { store, areOfAgent: true });
      return createAgent(store, localActor(), input);
    },
    { create: !process.env.CHECKSIX_URL },
  );
}

export function addAgent(program: Command): void {
  const agent = program.command("agent").description("Register or retire an agent");
  agent
    .command("create <name>")
    .description("Register an agent and print its key: through the server with CHECKSIX_TOKEN, otherwise on the store")
    .option("--tag <tags...>", "tags to halt and route alerts by")
    .option("--expires-at <time>", "when the key stops working, such as 2030-01-31T00:00:00Z")
    .action(async (name: string, { tag, expiresAt }: { tag?: string[]; expiresAt?: string }) => {
      const body = { name, tags: tag, expiresAt };
      const isRemote = readSettings().token !== undefined;
      if (isRemote) await warnOfTags(tag, { areOfAgent: true });
      const { key } = await (isRemote ? callServer("POST /v1/agents", { body }) : createInStore(body));
      console.log(key);
    });
  agent
    .command("retire <name>")
    .description("End an agent's keys and take it off the lists. Its history stays")
    .requiredOption("--reason <text>", "why, for the ledger")
    .action(async (name: string, body: { reason: string }) => {
      await callServer("POST /v1/agents/{name}/retire", { params: { name }, body });
      print(`${name} is retired.`);
    });
}
