"use client";
import { type Live, useLive } from "@/components/live/use-live";
import { ButtonLink } from "@/components/ui/button";
import { AgentFilter, Filters, SelectFilter, TextFilter } from "@/components/ui/filters";
import { Empty } from "@/components/ui/notice";
import { Page } from "@/components/ui/page";
import { Pager } from "@/components/ui/pager";
import { useUrlParams } from "@/components/ui/use-url-params";
import type { Page as PageOf } from "@/lib/base/paging";
import type { RunSummary } from "@/lib/features/runs/queries";
import { OUTCOMES } from "@/lib/rules/vocabulary";
import { RunsTable } from "./runs-table";

export function RunsScreen({ live }: { live: Live<PageOf<RunSummary>> }) {
  const { rows, next } = useLive(live);
  const filtered = useUrlParams().params.size > 0;
  const empty = filtered ? (
    <Empty title="No run matches" action={<ButtonLink href="/runs">Clear the filters</ButtonLink>} />
  ) : (
    <Empty title="No runs yet" action={<ButtonLink href="/agents">Go to agents</ButtonLink>}>
      A run appears here with its first step. Add an agent and start it.
    </Empty>
  );
  return (
    <Page title="Runs" description="Each task of an agent, newest first.">
      <Filters>
        <TextFilter name="id" label="Run id begins with" />
        <AgentFilter />
        <SelectFilter name="outcome" label="Gravest outcome" any="Any outcome" options={OUTCOMES} />
        <SelectFilter name="state" label="State" options={[{ value: "halted", label: "Halted by a check" }]} />
      </Filters>
      <RunsTable runs={rows} empty={empty} />
      <Pager next={next} />
    </Page>
  );
}
