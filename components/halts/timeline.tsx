import type { ReactNode } from "react";
import { Link } from "@/components/ui/link";
import { Prose, Sentence } from "@/components/ui/text";
import type { TimelineEvent } from "@/lib/features/kill-switch/halts/timeline";

type Event<At> = Omit<TimelineEvent, "at"> & { at: At };

/** What happened, oldest first. Put it in a `flush` card. */
export function Timeline<At>({ events, timeOf }: { events: Event<At>[]; timeOf(at: At): ReactNode }) {
  return (
    <ol className="divide-y">
      {events.map(({ at, text, reason, seq }, index) => (
        <li key={index} className="flex break-inside-avoid flex-wrap items-baseline gap-x-4 px-4 py-2">
          <span className="whitespace-nowrap text-muted max-sm:w-full">{timeOf(at)}</span>
          <span className="min-w-0 flex-1">
            <Sentence>{text}</Sentence>
            {reason && <Prose className="block text-muted">{`“${reason}”`}</Prose>}
          </span>
          {seq !== undefined && (
            <Link href={`/ledger/${seq}`} className="link min-h-6 min-w-6 text-right text-xs">
              #{seq}
            </Link>
          )}
        </li>
      ))}
    </ol>
  );
}
