"use client";
import { Check, CircleAlert } from "lucide-react";
import { changeRouting, removeDestination, testDestination } from "@/app/(dashboard)/alerts/actions";
import { UnusedTags } from "@/components/agents/tags-field";
import { FLEET } from "@/components/live/session";
import { type Live, useLive } from "@/components/live/use-live";
import { Badge } from "@/components/ui/badge";
import { FormDialog, RemoveDialog } from "@/components/ui/dialog";
import { formatDuration, plural } from "@/components/ui/format";
import { Empty, Notice } from "@/components/ui/notice";
import { TableCard } from "@/components/ui/table";
import { Name, Prose } from "@/components/ui/text";
import { RelativeTime } from "@/components/ui/time";
import type { ListedDestination } from "@/lib/features/alerts/answers";
import { FORMAT_LABELS, HeadersField, headersOf, RoutingFields, routingOf, TYPE_LABELS } from "./add-destination";
import { AlertsPage } from "./alerts-page";

function takes({ beatEveryMs, format, withContent, minSeverity, tags }: ListedDestination): string {
  if (format !== null) return `Every entry, ${withContent ? "with" : "without"} content, as ${FORMAT_LABELS[format]}`;
  if (beatEveryMs !== null) return `A beat every ${formatDuration(beatEveryMs)}`;
  const severity = {
    info: "Every alert",
    warning: "Warning and above",
    error: "Error and above",
    critical: "Critical",
  };
  return severity[minSeverity] + (tags.length > 0 ? `, tagged ${tags.join(" or ")}` : "");
}

function Health({ failing, lastError, deliveredAt }: ListedDestination) {
  if (lastError !== null) {
    return (
      <>
        <Badge tone={failing ? "bad" : "warn"} icon={CircleAlert}>
          {failing ? "failing" : "last try failed"}
        </Badge>
        <div className="text-muted text-xs">{lastError}</div>
      </>
    );
  }
  if (deliveredAt === null) return <Badge>untested</Badge>;
  return (
    <>
      <Badge tone="good" icon={Check}>
        delivered
      </Badge>
      <div className="text-muted text-xs">
        <RelativeTime at={deliveredAt} />
      </div>
    </>
  );
}

function Lag({ entries, since }: NonNullable<ListedDestination["lag"]>) {
  if (since === null) return <div className="text-xs">Up to date</div>;
  return (
    <div className="text-xs">
      {plural(entries, "entry", "entries")} behind, since <RelativeTime at={since} />
    </div>
  );
}

const TESTS: Partial<Record<ListedDestination["type"], string>> = {
  pagerduty: "This opens an incident, which may page somebody, and then resolves it.",
  feed: "This sends the feed's next entries now.",
};

const ADMIN = { needs: "admin", over: FLEET } as const;

function Actions({ id, name, type, tags, minSeverity }: ListedDestination) {
  return (
    <span className="inline-flex flex-wrap justify-end gap-1">
      <FormDialog
        {...ADMIN}
        small
        trigger="Test"
        title={`Test ${name}`}
        submitLabel="Send a test"
        submit={() => testDestination({ id })}
        result={({ delivered, result }) => (
          <Notice tone={delivered ? "good" : "bad"}>
            {delivered ? "The destination took it" : "It was not delivered"}: {result}.
          </Notice>
        )}
      >
        <p>{TESTS[type] ?? "This sends one message now."}</p>
      </FormDialog>
      <FormDialog
        {...ADMIN}
        small
        trigger="Headers"
        title={`Replace the headers of ${name}`}
        submitLabel="Replace them"
        submit={(values) => changeRouting({ id, headers: headersOf(values) })}
      >
        <HeadersField hint="These take the place of all that it has." />
      </FormDialog>
      {type !== "heartbeat" && type !== "feed" && (
        <FormDialog
          {...ADMIN}
          small
          trigger="Routing"
          title={`What ${name} takes`}
          submitLabel="Save"
          submit={(values) => changeRouting({ id, ...routingOf(values) })}
        >
          <RoutingFields tags={tags} minSeverity={minSeverity} />
        </FormDialog>
      )}
      <RemoveDialog {...ADMIN} name={name} submit={() => removeDestination({ id })}>
        <p>Its secrets are deleted and nothing more is sent to it. Incidents that are open there stay open.</p>
      </RemoveDialog>
    </span>
  );
}

export function DestinationsScreen({ live }: { live: Live<ListedDestination[]> }) {
  const destinations = useLive(live);
  return (
    <AlertsPage>
      <TableCard
        label="Table of destinations"
        rows={destinations}
        keyOf={({ id }) => id}
        empty={
          <Empty title="No destinations">
            An admin can add Slack, PagerDuty or a webhook for alerts, and a heartbeat so that an outside monitor
            notices when Checksix is down. A feed sends the whole ledger to your security team.
          </Empty>
        }
        columns={[
          {
            header: "Destination",
            cell: (destination) => (
              <>
                <Name className="font-medium">{destination.name}</Name>
                <div className="wrap-anywhere text-muted text-xs">
                  {TYPE_LABELS[destination.type]}
                  {destination.host && ` · ${destination.host}`}
                </div>
                <Prose className="block text-xs md:hidden">{takes(destination)}</Prose>
                <UnusedTags tags={destination.tags} />
              </>
            ),
          },
          { header: "Takes", wide: true, cell: (destination) => <Prose>{takes(destination)}</Prose> },
          {
            header: "State",
            cell: (destination) => (
              <>
                <Health {...destination} />
                {destination.lag && <Lag {...destination.lag} />}
              </>
            ),
          },
          { header: "Actions", buttons: true, cell: (destination) => <Actions {...destination} /> },
        ]}
      />
    </AlertsPage>
  );
}
