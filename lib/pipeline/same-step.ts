import { isDeepStrictEqual } from "node:util";
import type { Entry } from "@/lib/base/db/types";
import { canonicalJson, type JsonObject } from "@/lib/base/json";
import { fromStored } from "@/lib/base/parse";
import type { Judge } from "@/lib/features/runs/participant";
import { decodeStep } from "@/lib/features/runs/step-entry";
import type { Store } from "@/lib/ledger/store";
import { loop } from "@/lib/rules/checks/loop";
import type { PastStep } from "@/lib/rules/run/history";
import { storedAs } from "@/lib/rules/run/stored-step";
import type { PreparedStep } from "./prepare-step";

/** Whether a step is the one that an entry recorded. Where its digest's key is lost, all else that was kept must agree. */
export async function isSameStep(store: Store, entry: Entry, prepared: PreparedStep, judge: Judge): Promise<boolean> {
  if (store.knowsDigestAt(entry.seq)) return entry.bodyDigest === prepared.bodyDigest;
  const { leaf, content } = decodeStep(entry);
  if (!content) return false;
  const [before, now] = [content.step, fromStored<JsonObject>(prepared.stored.text)];
  if (canonicalJson({ ...before, calledAt: undefined }) !== canonicalJson({ ...now, calledAt: undefined }))
    return false;
  // The loop check's note tells calls and results apart, even by what is masked.
  const noted = fromStored<PastStep["notes"]>(entry.notes ?? "{}")[loop.name];
  const judged = await judge({ only: (check) => (noted ? check === loop : check.scan !== undefined) });
  const timeless = (note: unknown) => ({ ...(note as object), at: undefined });
  if (noted) return isDeepStrictEqual(timeless(noted), timeless(judged.notes[loop.name]));
  // Text that was not kept cannot be compared, so no check may object to it that did not before.
  const isNew = ({ check }: { check: string }) => !leaf.findings?.some((finding) => finding.check === check);
  return storedAs(before) !== "none" || !judged.findings.some(isNew);
}
