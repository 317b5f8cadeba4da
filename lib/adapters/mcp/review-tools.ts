// The core's part: remember each tool's definition, so that a change is noticed even across restarts.
import { Gate } from "@/lib/adapters/gate";
import { Memos } from "@/lib/adapters/memos";
import { Refusal } from "@/lib/adapters/refusal";
import { newId } from "@/lib/base/ids";
import type { Json } from "@/lib/base/json";
import { pagesOf, sizeOf } from "@/lib/base/pool/packed";
import { DAY_MS } from "@/lib/base/time";
import type { Core } from "@/lib/features/core";
import type { AgentCaller } from "@/lib/features/fleet/people/caller";
import { CHANGED_TOOL_CHANNEL } from "@/lib/rules/checks/tool-description";
import readTools, { type ReadTool } from "./read-tools.worker";
import toolChange from "./tool-change.worker";

const PIN_LIFETIME_MS = 3650 * DAY_MS;

export interface ToolsReviewed {
  withheld: { name: string; message: string }[];
}

interface Pin {
  id: string;
  digest: string;
  description: Json | undefined;
}

/** A changed definition becomes an observation, and so does a new one that reads like an injection. */
export async function reviewTools(core: Core, caller: AgentCaller, body: Uint8Array): Promise<ToolsReviewed> {
  const [memos, lane] = [new Memos(core, caller.name), caller.name];
  const { instance, tools } = await core.pool.run(
    readTools,
    { body, keying: memos.keying },
    { lane, bytes: body.length },
  );

  async function observe({ definition, keyedDigest }: ReadTool, before: Pin | undefined): Promise<void> {
    const change = { definition, earlierDescription: before?.description };
    // A run of its own, so that a hold stops no work, and the next listing takes an approval up.
    const place = { run: `tool_${memos.keyOf(before?.id, keyedDigest)}`, instance };
    await new Gate(core, caller, place, { signal: core.stopping, holdMs: 0 }).pass({
      id: "definition",
      stage: "observe",
      content: await core.pool.run(toolChange, change, { lane, bytes: sizeOf(change) }),
      source: { kind: "EXTERNAL", channel: before ? CHANGED_TOOL_CHANNEL : "tool-definition" },
    });
  }

  const withheld: ToolsReviewed["withheld"] = [];
  for await (const page of pagesOf(tools)) {
    const pins = await memos.read<Pin>(page.flatMap(({ key, oldKey }) => [key, oldKey]));
    const accepted: [string, Pin][] = [];
    for (const tool of page) {
      const { name, key, digest, description } = tool;
      const before = pins.get(key) ?? pins.get(tool.oldKey);
      if (before?.digest === digest) continue;
      try {
        if (before ? before.digest !== tool.keyedDigest : tool.readsLikeInjection) await observe(tool, before);
        accepted.push([key, { id: newId("pin"), digest, description }]);
      } catch (error) {
        if (!(error instanceof Refusal)) throw error;
        withheld.push({ name, message: error.message });
      }
    }
    await memos.write(accepted, PIN_LIFETIME_MS);
  }
  return { withheld };
}
