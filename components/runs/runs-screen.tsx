"use client";
import { type Live, useLive } from "@/components/live/use-live";
import { ButtonLink } from "@/components/ui/button";
import { optionsOf } from "@/components/ui/field";
import { AgentFilter, Filters, SelectFilter, TextFilter } from "@/components/ui/filters";
import { Page } from "@/components/ui/page";
import { EmptyPage, Pager } from "@/components/ui/pager";
import { useUrlParams } from "@/components/ui/use-url-params";
import type { Page as PageOf } from "@/lib/base/paging";
import type { RunWithState } from "@/lib/pipeline/screens/run-list";
import { OUTCOMES } from "@/lib/rules/vocabulary";
import { RunsTable } from "./runs-table";

const STATES = optionsOf({ held: "Waiting", halted: "Halted", "halted-by-check": "Halted by a check" });

export function RunsScreen({ live }: { live: Live<PageOf<RunWithState>> }) {
  const { rows, next } = useLive(live);
  const filtered = useUrlParams().isFiltered;
  const empty = filtered ? (
    <EmptyPage title="No run matches" action={<ButtonLink href="/runs">Clear the filters</ButtonLink>} />
  ) : (
    <EmptyPage title="No runs yet" action={<ButtonLink href="/agents">Go to agents</ButtonLink>}>
      A run appears here with its first step. Add an agent and start it.
    </EmptyPage>
  );
  return (
    <Page title="Runs" description="Each task of an agent, newest first.">
      <Filters>
        <TextFilter name="id" label="Run id begins with" />
        <AgentFilter />
        <SelectFilter name="outcome" label="Gravest outcome" any="Any outcome" options={OUTCOMES} />
        <SelectFilter name="state" label="State" options={STATES} />
      </Filters>
      <RunsTable runs={rows} empty={empty} />
      <Pager next={next} />
    </Page>
  );
}
