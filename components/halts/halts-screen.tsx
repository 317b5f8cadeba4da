"use client";
import { OctagonMinus, Siren } from "lucide-react";
import { type Live, useLive } from "@/components/live/use-live";
import { Badge } from "@/components/ui/badge";
import { ButtonLink } from "@/components/ui/button";
import { optionsOf } from "@/components/ui/field";
import { AgentFilter, Filters, SelectFilter } from "@/components/ui/filters";
import { formatActor, formatDuration } from "@/components/ui/format";
import { NameLink } from "@/components/ui/link";
import { Page } from "@/components/ui/page";
import { EmptyPage, Pager } from "@/components/ui/pager";
import { TableCard } from "@/components/ui/table";
import { Name, OneLine } from "@/components/ui/text";
import { Time } from "@/components/ui/time";
import { useUrlParams } from "@/components/ui/use-url-params";
import { receiptPath } from "@/lib/features/kill-switch/halts/alerts";
import type { HaltsScreenData } from "@/lib/features/kill-switch/halts/queries";
import { describeScope } from "@/lib/features/kill-switch/halts/scope";
import type { InstancesData } from "@/lib/features/kill-switch/instances/queries";
import { HaltedRunsCard } from "./halted-runs-card";
import { InstancesCard } from "./instances-card";

type HaltRow = HaltsScreenData["halts"]["rows"][number];

function HaltState({ releasedAt, drillId }: HaltRow) {
  if (drillId)
    return (
      <Badge tone={releasedAt === null ? "waiting" : "neutral"} icon={Siren}>
        drill
      </Badge>
    );
  if (releasedAt !== null) return <Badge>released</Badge>;
  return (
    <Badge tone="bad" icon={OctagonMinus}>
      in force
    </Badge>
  );
}

function HaltsTable({ rows }: { rows: HaltRow[] }) {
  const { params } = useUrlParams();
  const empty =
    params.has("state") || params.has("kind") ? (
      <EmptyPage title="No halt matches" action={<ButtonLink href="/halts">Clear the filters</ButtonLink>} />
    ) : (
      <EmptyPage
        title="The kill switch has never been used"
        action={<ButtonLink href="/drills">Rehearse it with a drill</ButtonLink>}
      >
        Each halt gets a receipt here, which says who has stopped and who has not.
      </EmptyPage>
    );
  return (
    <TableCard
      label="Halts"
      rows={rows}
      keyOf={({ id }) => id}
      empty={empty}
      columns={[
        { header: "Halt of", cell: ({ id, scope }) => <NameLink href={receiptPath(id)} name={describeScope(scope)} /> },
        { header: "State", cell: (halt) => <HaltState {...halt} /> },
        { header: "Reason", wide: true, cell: ({ reason }) => <OneLine>{reason}</OneLine> },
        { header: "By", wide: true, cell: ({ actor }) => <Name>{formatActor(actor)}</Name> },
        { header: "Began", cell: ({ at }) => <Time at={at} /> },
        {
          header: "Lasted",
          right: true,
          wide: true,
          cell: ({ at, releasedAt }) => releasedAt !== null && formatDuration(Math.max(0, releasedAt - at)),
        },
      ]}
    />
  );
}

const STATE_OPTIONS = optionsOf({ "in-force": "In force", released: "Released" });
const KIND_OPTIONS = optionsOf({ real: "Real halts", drill: "Drills" });

export function HaltsScreen({ live, instances }: { live: Live<HaltsScreenData>; instances: Live<InstancesData> }) {
  const { halts, haltedRuns } = useLive(live);
  const description = (
    <>
      Every use of the kill switch, and whether it would work now. Bookmark the{" "}
      <a href="/emergency" className="link">
        emergency page
      </a>
      : it works when this dashboard does not.
    </>
  );
  return (
    <Page title="Halts" description={description}>
      <Filters>
        <SelectFilter name="state" label="State" options={STATE_OPTIONS} />
        <SelectFilter name="kind" label="Kind" any="Halts and drills" options={KIND_OPTIONS} />
      </Filters>
      <HaltsTable rows={halts.rows} />
      <Pager next={halts.next} />
      <InstancesCard data={useLive(instances)} filter={<AgentFilter />} />
      <HaltedRunsCard groups={haltedRuns} />
    </Page>
  );
}
