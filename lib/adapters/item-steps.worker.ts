import { type Packed, unpack } from "@/lib/base/pool/packed";
import { defineTask } from "@/lib/base/pool/task";
import type { ToolResult, Words } from "@/lib/formats/conversation/item";
import { resultSteps, wordSteps } from "@/lib/formats/conversation/steps";
import { type Asking, type Draft, draftOf, fitsStep } from "./drafts";

export type Outcome = Pick<ToolResult, "kind" | "output" | "failed" | "running">;

export interface ItemToRecord {
  id: string;
  item: Packed<Words | Outcome>;
  /** The permit that a result answers, or, where Checksix never saw one, the call. */
  cause?: { decision: string } | Asking;
}

export default defineTask("item-steps", ({ id, item: packed, cause }: ItemToRecord): Draft[] => {
  const item = unpack(packed);
  const opened = cause && "args" in cause ? { tool: cause.tool, args: unpack(cause.args) } : cause;
  if (item.kind !== "result") return wordSteps(id, item).map(draftOf);
  const drafts = resultSteps(id, item, opened).map(draftOf);
  // The result of a call that no step could hold is still checked.
  return drafts.every(fitsStep) ? drafts : resultSteps(id, item).map(draftOf);
});
