// The core's part: remember each tool's definition, so that a change is noticed even across restarts.
import { hash } from "node:crypto";
import { z } from "zod";
import { Gate } from "@/lib/adapters/gate";
import { Memos } from "@/lib/adapters/memos";
import { Refusal } from "@/lib/adapters/refusal";
import { newId } from "@/lib/base/ids";
import { canonicalJson, type Json } from "@/lib/base/json";
import { DAY_MS } from "@/lib/base/time";
import type { Core } from "@/lib/features/core";
import type { AgentCaller } from "@/lib/features/fleet/people/caller";
import { CHANGED_TOOL_CHANNEL } from "@/lib/rules/checks/tool-description";
import { jsonField, MAX_LIST_LENGTH, nameField } from "@/lib/rules/fields";
import { findInjections } from "@/lib/rules/text/injection";

const PIN_LIFETIME_MS = 3650 * DAY_MS;

export const toolListSchema = z.object({
  /** Anything that tells this server from the agent's others. */
  server: nameField,
  instance: nameField.optional(),
  tools: z.array(z.object({ name: z.string() }).catchall(jsonField)).max(MAX_LIST_LENGTH),
});

export interface ToolsReviewed {
  withheld: { name: string; message: string }[];
}

interface Pin {
  id: string;
  digest: string;
  description: Json | undefined;
}

/** Not keyed by the server's secret, so that a change is noticed even if that is lost. */
const plainDigest = (value: Json): string => hash("sha256", canonicalJson(value), "base64url");

/** A changed definition becomes an observation, and so does a new one that reads like an injection. */
export async function reviewTools(core: Core, caller: AgentCaller, list: z.output<typeof toolListSchema>) {
  const memos = new Memos(core, caller.name);
  const keyOf = (name: string) => plainDigest(["tool", caller.name, list.server, name]);
  // Release 0.1.0 keyed its pins by the secret. Each is written anew when its tool is next listed.
  const oldKeyOf = (name: string) => memos.keyOf("tool", list.server, name);
  const pins = await memos.read<Pin>(list.tools.flatMap(({ name }) => [keyOf(name), oldKeyOf(name)]));
  const accepted: [string, Pin][] = [];
  const reviewed: ToolsReviewed = { withheld: [] };
  for (const { _meta, ...tool } of list.tools) {
    const before = pins.get(keyOf(tool.name)) ?? pins.get(oldKeyOf(tool.name));
    const [definition, digest] = [canonicalJson(tool), plainDigest(tool)];
    if (before?.digest === digest) continue;
    const keyedDigest = memos.keyOf(definition);
    try {
      if (before ? before.digest !== keyedDigest : findInjections(definition).length > 0) {
        // A run of its own, so that a hold stops no work, and the next listing takes an approval up.
        const place = { run: `tool_${memos.keyOf(before?.id, keyedDigest)}`, instance: list.instance };
        await new Gate(core, caller, place, { signal: core.stopping, holdMs: 0 }).pass({
          id: "definition",
          stage: "observe",
          content: { tool, earlierDescription: before?.description },
          source: { kind: "EXTERNAL", channel: before ? CHANGED_TOOL_CHANNEL : "tool-definition" },
        });
      }
      accepted.push([keyOf(tool.name), { id: newId("pin"), digest, description: tool.description }]);
    } catch (error) {
      if (!(error instanceof Refusal)) throw error;
      reviewed.withheld.push({ name: tool.name, message: error.message });
    }
  }
  await memos.write(accepted, PIN_LIFETIME_MS);
  return reviewed;
}
