"use client";
import { resolveAlert } from "@/app/(dashboard)/alerts/actions";
import { FLEET } from "@/components/live/session";
import { type Live, useLive } from "@/components/live/use-live";
import { Badge } from "@/components/ui/badge";
import { ReasonDialog } from "@/components/ui/dialog";
import { Filters, SelectFilter } from "@/components/ui/filters";
import { formatActor, formatCount, plural } from "@/components/ui/format";
import { Link } from "@/components/ui/link";
import { Notice } from "@/components/ui/notice";
import { EmptyPage, Pager } from "@/components/ui/pager";
import { TableCard } from "@/components/ui/table";
import { Prose, Sentence } from "@/components/ui/text";
import { RelativeTime, Time } from "@/components/ui/time";
import type { Tone } from "@/components/ui/tone";
import { ALERT_KINDS, SEVERITIES, type Severity, titleOf } from "@/lib/features/alerts/alert";
import type { ListedAlert } from "@/lib/features/alerts/answers";
import type { Alerts } from "@/lib/features/alerts/queries";
import { SHARED_ALERT } from "@/lib/features/fleet/teams/sight";
import { AlertsPage } from "./alerts-page";

const TONES: Record<Severity, Tone> = { info: "neutral", warning: "warn", error: "refused", critical: "bad" };

function About({ alert }: { alert: ListedAlert }) {
  const { kind, severity, summary, path, count, raisedAt, resolvedAt, destinations } = alert;
  return (
    <>
      <div className="flex flex-wrap items-center gap-x-2">
        <Link href={path} className="link py-0.5 font-medium">
          {titleOf(kind)}
        </Link>
        <Badge tone={resolvedAt === null ? TONES[severity] : "neutral"}>{severity}</Badge>
        {count > 1 && <span className="text-muted text-xs">{formatCount(count)} times</span>}
        <span className="text-muted text-xs md:hidden">
          <RelativeTime at={raisedAt} />
          {destinations === 0 && ", routed to nobody"}
        </span>
      </div>
      <Sentence className="line-clamp-4 text-muted">{summary}</Sentence>
    </>
  );
}

function State({ alert }: { alert: ListedAlert }) {
  const { id, resolvedAt, resolvedBy } = alert;
  if (resolvedAt !== null)
    return <span className="text-muted">{resolvedBy ? `resolved by ${formatActor(resolvedBy)}` : "resolved"}</span>;
  return (
    <span className="inline-flex flex-wrap items-center justify-end gap-2">
      <span className="font-medium">open</span>
      <ReasonDialog
        needs="oncall"
        over={alert.agents && alert.summary !== SHARED_ALERT ? undefined : FLEET}
        small
        trigger="Resolve"
        title="Resolve this alert"
        submitLabel="Resolve it"
        submit={(reason) => resolveAlert({ id, reason })}
      >
        <p>It resolves by itself when its cause ends. Resolving it now ends the page and changes nothing else.</p>
      </ReasonDialog>
    </span>
  );
}

export function AlertsScreen({ live }: { live: Live<Alerts> }) {
  const { alerts, next, heard, failing } = useLive(live);
  const toDestinations = <Link href="/alerts/destinations">See the destinations</Link>;
  return (
    <AlertsPage>
      {!heard && <Notice tone="warn">Alerts reach nobody, because no destination is set. {toDestinations}.</Notice>}
      {failing.length > 0 && (
        <Notice tone="bad">
          Messages are not reaching <Prose>{failing.join(", ")}</Prose>. {toDestinations}.
        </Notice>
      )}
      <Filters>
        <SelectFilter name="state" label="State" options={["open", "resolved"]} />
        <SelectFilter
          name="kind"
          label="Kind"
          options={ALERT_KINDS.map((value) => ({ value, label: titleOf(value) }))}
        />
        <SelectFilter name="severity" label="Severity" options={SEVERITIES} />
      </Filters>
      <TableCard
        label="Table of alerts"
        rows={alerts}
        keyOf={({ id }) => id}
        empty={
          <EmptyPage title="No alerts here">
            Halts, drills and waiting holds raise them. Clear the filters to see them all.
          </EmptyPage>
        }
        columns={[
          { header: "Alert", cell: (alert) => <About alert={alert} /> },
          { header: "Raised", wide: true, cell: ({ raisedAt }) => <Time at={raisedAt} /> },
          {
            header: "Routed to",
            wide: true,
            cell: ({ destinations }) => (
              <span className="whitespace-nowrap">
                {destinations === null
                  ? "not yet"
                  : destinations === 0
                    ? "nobody"
                    : plural(destinations, "destination")}
              </span>
            ),
          },
          { header: "State", right: true, cell: (alert) => <State alert={alert} /> },
        ]}
      />
      <Pager next={next} />
    </AlertsPage>
  );
}
