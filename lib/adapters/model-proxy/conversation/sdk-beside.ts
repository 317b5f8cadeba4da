// A program may use an SDK and the proxy together. Its requests are then the work of the SDK's instance.
import { lastStepOfRun } from "@/lib/adapters/store";
import type { Db } from "@/lib/base/db/types";
import { idOf, TRACES_INSTANCE } from "@/lib/features/kill-switch/instances/identity";
import { isInCore } from "@/lib/features/kill-switch/work-in-core";
import { parseLeaf } from "@/lib/ledger/leaf";
import { type Client, DEFAULT_INSTANCE } from "./client";

export interface SdkBeside {
  instance: string | undefined;
  /** Given by an adapter, which reports prompts itself, and the calls and results of these tools. */
  supervises?(tool: string): boolean;
}

/** A header alone is not believed: the run must have the SDK's steps, or its instance must be known. */
export async function sdkBeside(
  db: Db,
  agent: string,
  { run, label, supervised }: Client,
): Promise<SdkBeside | undefined> {
  if (run === undefined) return undefined;
  const last = await lastStepOfRun(db, agent, run);
  const instance = last && parseLeaf(last).instance;
  const isOfSdk = last && !(instance && (isInCore(instance) || instance === TRACES_INSTANCE));
  if (isOfSdk && supervised)
    return { instance, supervises: (tool) => supervised.includes("*") || supervised.includes(tool) };
  if (isOfSdk && instance) return { instance };
  const isKnown = label !== DEFAULT_INSTANCE && (await db.instance.count({ where: { id: idOf(agent, label) } })) > 0;
  return isKnown ? { instance: label } : undefined;
}
