import { Card } from "@/components/ui/card";
import { Link } from "@/components/ui/link";
import { Prose, Sentence } from "@/components/ui/text";
import { Time } from "@/components/ui/time";
import type { ReviewEventKind } from "@/lib/features/reviews/review";
import type { ReviewPage } from "@/lib/features/reviews/review-page";
import type { Closing } from "@/lib/ledger/facts";
import { actorName, type Leaf } from "@/lib/ledger/leaf";

const resultOf = ({ label, state }: Closing): string => (label ?? state).replace("_", " ");

export function sentenceOf({ kind, actor, facts }: Leaf<ReviewEventKind>): string {
  const by = actorName(actor);
  switch (kind) {
    case "review.flagged":
      return `${by} flagged it`;
    case "review.sampled":
      return "Drawn at random from unflagged runs";
    case "review.noted":
      return `${by} noted`;
    case "review.assigned":
      return `${by} assigned it to ${facts.assignee ?? "nobody"}`;
    case "review.decided":
      return `${by} decided: ${resultOf(facts)}`;
    case "review.corrected":
      return `${by} corrected it to ${resultOf(facts)}`;
    case "review.reopened":
      return `${by} reopened it`;
    case "review.voted":
      return `${by} voted to ${facts.vote}`;
    case "review.counted":
      return `The votes were counted: ${resultOf(facts)}`;
    case "review.expired":
      if (facts.askAgain) return "It was closed, to be asked again when the agent sends its step";
      return facts.of === "hold" ? "It expired" : "It aged out unreviewed";
    case "review.bypassed":
      return `${by} overrode the vote: ${facts.code}`;
    case "review.acknowledged":
      return `${by} acknowledged the override`;
  }
}

export function HistoryCard({ history }: Pick<ReviewPage, "history">) {
  return (
    <Card flush title="Notes and history">
      <ol className="divide-y">
        {history.map(({ leaf, note }) => (
          <li key={leaf.seq} className="flex items-baseline justify-between gap-3 px-4 py-2">
            <p className="min-w-0">
              <Sentence className="text-muted">{sentenceOf(leaf)}</Sentence>
              {note && <Prose className="block">{note}</Prose>}
            </p>
            <Link href={`/ledger/${leaf.seq}`} className="link text-muted text-xs">
              <Time at={leaf.at} />
            </Link>
          </li>
        ))}
      </ol>
    </Card>
  );
}
