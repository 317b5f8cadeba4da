import { Card } from "@/components/ui/card";
import { Link } from "@/components/ui/link";
import { Prose, Sentence } from "@/components/ui/text";
import { Time } from "@/components/ui/time";
import type { Evidence } from "@/lib/features/reviews/review-page";

function sentenceOf({ kind, by, facts }: Evidence["history"][number]): string {
  const result = String(facts.label ?? facts.state).replace("_", " ");
  const sentences: Record<string, string> = {
    "review.flagged": `${by} flagged it`,
    "review.sampled": "Drawn at random from unflagged runs",
    "review.noted": `${by} noted`,
    "review.assigned": `${by} assigned it to ${facts.assignee ?? "nobody"}`,
    "review.decided": `${by} decided: ${result}`,
    "review.corrected": `${by} corrected it to ${result}`,
    "review.voted": `${by} voted to ${facts.vote}`,
    "review.counted": `The votes were counted: ${result}`,
    "review.expired": facts.of === "hold" ? "It expired" : "It aged out unreviewed",
    "review.bypassed": `${by} overrode the vote: ${facts.code}`,
    "review.acknowledged": `${by} acknowledged the override`,
  };
  return sentences[kind] ?? kind;
}

export function HistoryCard({ history }: Pick<Evidence, "history">) {
  return (
    <Card flush title="Notes and history">
      <ol className="divide-y">
        {history.map((event) => (
          <li key={event.seq} className="flex items-baseline justify-between gap-3 px-4 py-2">
            <p className="min-w-0">
              <Sentence className="text-muted">{sentenceOf(event)}</Sentence>
              {event.note && <Prose className="block">{event.note}</Prose>}
            </p>
            <Link href={`/ledger/${event.seq}`} className="link text-muted text-xs">
              <Time at={event.at} />
            </Link>
          </li>
        ))}
      </ol>
    </Card>
  );
}
