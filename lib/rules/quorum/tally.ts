import type { Tally } from "../answers";

/** `votes` has one item for each member of the electorate: null until they vote. */
export const tallyOf = (votes: readonly (string | null)[]): Tally => ({
  electorate: votes.length,
  needed: Math.floor((2 * votes.length) / 3) + 1,
  approvals: votes.filter((vote) => vote === "approve").length,
  rejections: votes.filter((vote) => vote === "reject").length,
});

/** A ballot closes early only once no further vote could change the result, so the order of votes never matters. */
export function resultOf(
  { electorate, needed, approvals, rejections }: Tally,
  { veto, timeIsUp }: { veto: boolean; timeIsUp: boolean },
): "open" | "approved" | "rejected" | "expired" {
  if (veto ? rejections > 0 : electorate - rejections < needed) return "rejected";
  const vetoMayCome = veto && !timeIsUp && approvals < electorate;
  if (approvals >= needed && !vetoMayCome) return "approved";
  return timeIsUp ? "expired" : "open";
}
