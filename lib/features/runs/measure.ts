import type { Measure } from "@/lib/features/rollups/measure";
import { nameOfFinding } from "@/lib/rules/finding-names";

export const measureSteps: Measure = (leaf, count) => {
  // Once for each check and action, however many spans it found. A space parts a key, and a rule's name may hold one.
  const keys = leaf.findings?.map(
    (found) => `${encodeURI(nameOfFinding(found))} ${found.wouldHave ? "watched" : found.action}`,
  );
  if (keys) for (const key of new Set(keys)) count("findings", key);
  if (leaf.kind !== "step") return;
  const { seq, runId, stage, outcome } = leaf;
  count("steps", outcome);
  // The maximum of these times is when the agent last stepped.
  count("stages", stage, leaf.at);
  if (seq === runId) count("runs", "started");
  if (outcome === "halt" && leaf.reason !== "kill_switch" && leaf.findings?.[0]?.action === "halt")
    count("runs", "halted");
};
