// What watching peers needs of a step's text. It is pure, and runs on any thread.
import { createHmac, hash } from "node:crypto";
import { canonicalJson, type Json, ownField, textOf } from "@/lib/base/json";
import { effectOfName } from "@/lib/rules/invariants/deeds";
import type { PeerReading } from "@/lib/rules/inversion/circumstances";
import { lettersIn } from "@/lib/rules/inversion/fingerprints";
import { windowsIn } from "@/lib/rules/inversion/output-index";
import { resourceArguments } from "@/lib/rules/inversion/resource-arguments";
import type { Policy } from "@/lib/rules/policy/schema";
import { anyToolHas, toolPolicy } from "@/lib/rules/policy/tools";
import type { Step, StepAt } from "@/lib/rules/step";

const RESOURCE_DIGEST_LENGTH = 12;

export interface PeerAsks {
  /** For a decision, when there is another agent to race. `named`: the arguments that some policy calls its resource. */
  resources?: { named: string[]; key: Uint8Array };
  /** Of the index of agents' output. With it, a long text is searched here, and not under the lock. */
  filter?: Int32Array;
}

/** Values are content, so only digests are kept. Agents that read the same thing take nothing from each other. */
function resourcesIn(
  { tool, args }: StepAt<"decide">,
  policy: Policy,
  { named, key }: NonNullable<PeerAsks["resources"]>,
) {
  const isRead = toolPolicy(policy, tool)?.readOnly ?? effectOfName(tool) === "read";
  const resources = (named.length > 0 || isRead ? named : resourceArguments(args)).flatMap(
    (argument): [string, string][] => {
      const value = argument.split(".").reduce<Json | undefined>(ownField, args);
      if (value === undefined) return [];
      return [
        [
          argument,
          `#${createHmac("sha256", key).update(textOf(value)).digest("hex").slice(0, RESOURCE_DIGEST_LENGTH)}`,
        ],
      ];
    },
  );
  return resources.length > 0 ? resources : undefined;
}

function searchable(content: Json, { filter }: PeerAsks): PeerReading["text"] {
  const letters = lettersIn(content);
  return filter ? windowsIn(letters, filter) : letters;
}

export function readForPeers(step: Step, policy: Policy, asks: PeerAsks): PeerReading {
  if (step.stage === "observe") return { text: searchable(step.content, asks) };
  if (step.stage !== "decide" && step.stage !== "act") return {};
  if (step.stage === "decide") {
    const { args, tool, commitment } = step;
    return {
      resources: asks.resources && resourcesIn(step, policy, asks.resources),
      committed: commitment && hash("sha256", canonicalJson({ args, nonce: commitment.nonce, tool })),
    };
  }
  // Its tool is known only under the lock.
  const mayBeOfPeer = step.output !== undefined && anyToolHas(policy, "peer");
  return { text: mayBeOfPeer ? searchable(step.output ?? null, asks) : undefined };
}
