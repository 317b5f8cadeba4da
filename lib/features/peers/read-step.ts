// What watching peers needs of a step's text. It is pure, and runs on any thread.
import { createHmac, hash } from "node:crypto";
import { canonicalJson, type Json, ownField, textOf } from "@/lib/base/json";
import type { PeerReading } from "@/lib/rules/inversion/circumstances";
import { lettersIn } from "@/lib/rules/inversion/fingerprints";
import { windowsIn } from "@/lib/rules/inversion/output-index";
import type { Policy } from "@/lib/rules/policy/schema";
import type { Step } from "@/lib/rules/step";

const RESOURCE_DIGEST_LENGTH = 12;

export interface PeerAsks {
  /** The arguments that some agent's policy names as this tool's resource, and the key of their digests. */
  resources?: { arguments: string[]; key: Uint8Array };
  /** Of the index of agents' output. With it, a long text is searched here, and not under the lock. */
  filter?: Int32Array;
}

export const resourceIn = (args: Json | undefined, argument: string) => argument.split(".").reduce(ownField, args);

/** Values are content, so only digests are kept. */
export const resourceDigest = (key: Uint8Array, value: Json): string =>
  `#${createHmac("sha256", key).update(textOf(value)).digest("hex").slice(0, RESOURCE_DIGEST_LENGTH)}`;

function resourcesIn(args: Json | undefined, asked: PeerAsks["resources"]): PeerReading["resources"] {
  const resources = asked?.arguments.flatMap((argument): [string, string][] => {
    const value = resourceIn(args, argument);
    return value === undefined ? [] : [[argument, resourceDigest(asked.key, value)]];
  });
  return resources?.length ? resources : undefined;
}

function searchable(content: Json, { filter }: PeerAsks): PeerReading["text"] {
  const letters = lettersIn(content);
  return filter ? windowsIn(letters, filter) : letters;
}

export function readForPeers(step: Step, policy: Policy, asks: PeerAsks): PeerReading {
  if (step.stage === "observe") return { text: searchable(step.content, asks) };
  if (step.stage !== "decide" && step.stage !== "act") return {};
  const resources = resourcesIn(step.args, asks.resources);
  if (step.stage === "decide") {
    const { args, tool, commitment } = step;
    return {
      resources,
      committed: commitment && hash("sha256", canonicalJson({ args, nonce: commitment.nonce, tool })),
    };
  }
  // Its tool is known only under the lock.
  const mayBeOfPeer = step.output !== undefined && Object.values(policy.tools ?? {}).some(({ peer }) => peer);
  return { resources, text: mayBeOfPeer ? searchable(step.output ?? null, asks) : undefined };
}
