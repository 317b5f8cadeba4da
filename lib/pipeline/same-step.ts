import type { Entry } from "@/lib/base/db/types";
import { canonicalJson, type JsonObject } from "@/lib/base/json";
import { fromStored } from "@/lib/base/parse";
import type { Judge } from "@/lib/features/runs/participant";
import { decodeStep } from "@/lib/features/runs/step-entry";
import type { Store } from "@/lib/ledger/store";
import { readsNoContent } from "@/lib/rules/judging/judge";
import { isSurelyWhole } from "@/lib/rules/run/stored-step";
import { allows } from "@/lib/rules/vocabulary";
import type { PreparedStep } from "./prepare-step";

/** Whether a step is the one that an entry recorded. Where its digest's key is lost, all else that was kept must agree. */
export async function isSameStep(store: Store, entry: Entry, prepared: PreparedStep, judge: Judge): Promise<boolean> {
  if (store.knowsDigestAt(entry.seq)) return entry.bodyDigest === prepared.bodyDigest;
  const { leaf, content } = decodeStep(entry);
  if (!content) return false;
  const [before, now] = [content.step, fromStored<JsonObject>(prepared.stored.text)];
  const identityOf = ({ calledAt, fromTranscript, ...fields }: JsonObject) => canonicalJson(fields);
  if (identityOf(before) !== identityOf(now)) return false;
  if (isSurelyWhole(before)) return true;
  // What was hidden cannot be compared. So no approval vouches for it, and no check may object that did not before.
  if (leaf.facts?.resumes !== undefined && allows(leaf.outcome)) return false;
  const { findings } = await judge({ only: (check) => !readsNoContent(check) });
  return findings.every(({ check }) => leaf.findings?.some((finding) => finding.check === check));
}
