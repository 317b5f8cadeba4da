import { print } from "@/lib/base/printable";
import { callServer } from "./client";
import { EXIT } from "./exit";

export interface EraseFlags {
  agent: string;
  reason: string;
  conversation?: boolean;
}

export async function erase(run: string, { agent, ...request }: EraseFlags): Promise<void> {
  const { done, message, kept } = await callServer("POST /v1/agents/{name}/runs/{run}/erase", {
    params: { name: agent, run },
    body: request,
  });
  print(done ? message : `Not finished. ${message}`);
  console.log("Not erased:");
  for (const item of kept) print(`  - ${item.message}`);
  if (!done) process.exitCode = EXIT.failed;
}
