"use client";
import { type Live, useLive } from "@/components/live/use-live";
import { Badge } from "@/components/ui/badge";
import { Filters, SelectFilter } from "@/components/ui/filters";
import { Link } from "@/components/ui/link";
import { EmptyPage, Pager } from "@/components/ui/pager";
import { TableCard } from "@/components/ui/table";
import { Prose, Sentence } from "@/components/ui/text";
import { RelativeTime, Time } from "@/components/ui/time";
import type { Tone } from "@/components/ui/tone";
import type { ListedDelivery } from "@/lib/features/alerts/answers";
import { headlineOf } from "@/lib/features/alerts/message";
import { AlertsPage } from "./alerts-page";

const TONES: Record<string, Tone> = { waiting: "waiting", delivered: "good", failed: "bad" };

function Result({ state, result, dueAt }: ListedDelivery) {
  return (
    <>
      <Badge tone={TONES[state]}>{state}</Badge>
      <div className="text-muted text-xs md:min-w-40">
        {result}
        {state === "waiting" && result !== null && (
          <>
            ; next try <RelativeTime at={dueAt} />
          </>
        )}
      </div>
    </>
  );
}

export function DeliveriesScreen({ live }: { live: Live<{ deliveries: ListedDelivery[]; next?: number }> }) {
  const { deliveries, next } = useLive(live);
  return (
    <AlertsPage>
      <Filters>
        <SelectFilter name="state" label="State" options={Object.keys(TONES)} />
      </Filters>
      <TableCard
        label="Table of deliveries"
        rows={deliveries}
        keyOf={({ id }) => id}
        empty={<EmptyPage title="No deliveries here">Test a destination to see one, or clear the filter.</EmptyPage>}
        columns={[
          {
            header: "Message",
            cell: ({ message, destinationName, queuedAt }) => (
              <>
                <div>
                  <Link href={message.path} className="link font-medium">
                    {headlineOf(message)}
                  </Link>{" "}
                  to <Prose>{destinationName}</Prose>
                </div>
                <Sentence className="line-clamp-4 text-muted">{message.summary}</Sentence>
                <div className="text-muted text-xs md:hidden">
                  <RelativeTime at={queuedAt} />
                </div>
              </>
            ),
          },
          { header: "Queued", wide: true, cell: ({ queuedAt }) => <Time at={queuedAt} /> },
          { header: "Tries", wide: true, right: true, cell: ({ attempts }) => attempts },
          { header: "Result", cell: (delivery) => <Result {...delivery} /> },
        ]}
      />
      <Pager next={next} />
    </AlertsPage>
  );
}
