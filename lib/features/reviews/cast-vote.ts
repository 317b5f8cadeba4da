import { z } from "zod";
import type { Review } from "@/lib/base/db/types";
import { conflict, Problem } from "@/lib/base/problem";
import type { Core } from "@/lib/features/core";
import type { Caller } from "@/lib/features/fleet/people/caller";
import { haltsView } from "@/lib/features/kill-switch/halts/in-force";
import type { Tx } from "@/lib/ledger/transaction";
import { nameField } from "@/lib/rules/fields";
import { countVotes, readBallot, requireTimeLeft } from "./close-hold";
import { alreadyClosed, appendToReview, isBallot, optionalNote, reviewNamed, seatNamesOf } from "./review";
import { canBeShown, requireShown } from "./show-held-step";

export const voteSchema = z.object({
  vote: z.enum(["approve", "reject"]),
  provider: nameField.optional(),
  note: optionalNote,
});
type NewVote = z.infer<typeof voteSchema>;

/** A ballot that votes closed early still records the rest, which cannot change it. So every order leaves one record. */
async function requireVotingTime(tx: Tx, ballot: Review): Promise<void> {
  if (ballot.state === "expired" || ballot.bypassCode !== null) throw alreadyClosed(ballot);
  await requireTimeLeft(tx, ballot);
}

async function requireNotHalted(tx: Tx, voter: Caller): Promise<void> {
  if (voter.kind !== "agent") return;
  const halt = (await tx.view(haltsView)).covering([{ agent: voter.name }]);
  if (halt?.drillId === null)
    throw conflict("voter_halted", `${voter.name} is halted. It can vote once it is released.`);
}

export async function castVote(core: Core, voter: Caller, id: string, { vote, provider, note }: NewVote) {
  const shown = vote === "approve" && (await canBeShown(core, voter.actor, id));
  return core.writer.write(async (tx) => {
    let ballot = await reviewNamed(tx.db, id);
    if (!isBallot(ballot)) throw conflict("review_has_no_ballot", "One person decides this review. It takes no votes.");
    const seat = await tx.db.reviewSeat.findFirst({
      where: { reviewId: id, voter: { in: seatNamesOf(voter) } },
      orderBy: { voter: "asc" },
    });
    if (!seat) throw new Problem(403, "not_a_voter", `${voter.name} is not among the voters on this ballot.`);
    if (seat.vote !== null && seat.vote !== vote)
      throw conflict("already_voted", `${voter.name} already voted to ${seat.vote}. A vote cannot be changed.`, "vote");
    if (seat.vote === null) {
      await requireVotingTime(tx, ballot);
      await requireNotHalted(tx, voter);
      if (vote === "approve" && ballot.state === "open") await requireShown(tx.db, ballot, shown);
      appendToReview(tx, ballot, { kind: "review.voted", actor: voter.actor, note, facts: { vote, provider } });
      await tx.db.reviewSeat.update({
        where: { reviewId_voter: { reviewId: id, voter: seat.voter } },
        data: { vote, provider, votedAt: tx.now },
      });
      if (ballot.state === "open") ballot = await countVotes(tx, ballot, false);
    }
    return { id, state: ballot.state, tally: (await readBallot(tx.db, id)).tally };
  });
}
