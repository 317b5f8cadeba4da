import type { Entry } from "@/lib/base/db/types";
import { canonicalJson } from "@/lib/base/json";
import type { StepContent } from "@/lib/features/runs/step-entry";
import { decodeEntry } from "@/lib/ledger/read";
import type { Store } from "@/lib/ledger/store";
import { withIntegersRestored } from "@/lib/rules/large-integers";
import type { Step } from "@/lib/rules/step";

/** Whether a step is the one that an entry recorded. Where its digest's key is lost, only a whole stored copy can tell. */
export function isSameStep(store: Store, entry: Entry, step: Step, bodyDigest: string): boolean {
  if (store.knowsDigestAt(entry.seq)) return entry.bodyDigest === bodyDigest;
  const { leaf, content } = decodeEntry<StepContent>(entry);
  if (!content) return false;
  const { storedAs, ...stored } = withIntegersRestored(content).step;
  if (storedAs === "none") return false;
  const { id, run, instance, parentToken, ...sent } = step;
  return canonicalJson({ ...stored, stage: leaf.stage }) === canonicalJson(sent);
}
