"use client";
import { type Live, useLive } from "@/components/live/use-live";
import { Card } from "@/components/ui/card";
import { AgentFilter, Filters, SelectFilter } from "@/components/ui/filters";
import { Empty } from "@/components/ui/notice";
import { Page } from "@/components/ui/page";
import { Pager } from "@/components/ui/pager";
import { useUrlParams } from "@/components/ui/use-url-params";
import type { Page as PageOf } from "@/lib/base/paging";
import type { FindingRow } from "@/lib/features/runs/queries";
import { ACTIONS } from "@/lib/rules/vocabulary";
import { FindingsList } from "./findings-list";

export function FindingsScreen({ live, checks }: { live: Live<PageOf<FindingRow>>; checks: string[] }) {
  const { rows, next } = useLive(live);
  const filtered = useUrlParams().params.size > 0;
  return (
    <Page title="Findings" description="What the checks found, newest first.">
      <Filters>
        <AgentFilter />
        <SelectFilter name="check" label="Check" options={checks} />
        <SelectFilter
          name="action"
          label="Action"
          any="All but shadow"
          options={ACTIONS.filter((action) => action !== "off")}
        />
      </Filters>
      <Card flush>
        <FindingsList
          rows={rows}
          empty={
            <Empty title={filtered ? "No finding matches" : "No findings yet"}>
              {filtered ? "Widen the filters, or choose" : "Choose"} the shadow action to see what was only recorded.
            </Empty>
          }
        />
      </Card>
      <Pager next={next} />
    </Page>
  );
}
