import { apiPath } from "@/lib/base/call-core";
import { print } from "@/lib/base/printable";
import type { Erasure } from "@/lib/features/records/erasure/answer";
import { callServer } from "./client";
import { EXIT } from "./exit";

export interface EraseFlags {
  agent: string;
  reason: string;
  conversation?: boolean;
}

export async function erase(run: string, { agent, ...request }: EraseFlags): Promise<void> {
  const { done, message, kept } = await callServer<Erasure>(
    "POST",
    apiPath`/v1/agents/${agent}/runs/${run}/erase`,
    request,
  );
  print(done ? message : `Not finished. ${message}`);
  console.log("Not erased:");
  for (const item of kept) print(`  - ${item.message}`);
  if (!done) process.exitCode = EXIT.failed;
}
