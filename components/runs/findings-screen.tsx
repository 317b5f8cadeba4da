"use client";
import { type Live, useLive } from "@/components/live/use-live";
import { Card } from "@/components/ui/card";
import { AgentFilter, Filters, SelectFilter } from "@/components/ui/filters";
import { Page } from "@/components/ui/page";
import { EmptyPage, Pager } from "@/components/ui/pager";
import { useUrlParams } from "@/components/ui/use-url-params";
import type { Page as PageOf } from "@/lib/base/paging";
import { RANGE_NAMES, RANGES } from "@/lib/features/rollups/range";
import type { FindingRow } from "@/lib/features/runs/queries";
import { ACTIONS } from "@/lib/rules/vocabulary";
import { FindingsList } from "./findings-list";

const ACTION_OPTIONS = [
  { value: "any", label: "All, shadow included" },
  { value: "stopped", label: "Denied, held or halted" },
  ...ACTIONS.filter((action) => action !== "off"),
];
const RANGE_OPTIONS = RANGE_NAMES.map((value) => ({ value, label: `The last ${RANGES[value].label}` }));

export function FindingsScreen({ live, checks }: { live: Live<PageOf<FindingRow>>; checks: string[] }) {
  const { rows, next } = useLive(live);
  const filtered = useUrlParams().isFiltered;
  return (
    <Page title="Findings" description="What the checks found, newest first.">
      <Filters>
        <AgentFilter />
        <SelectFilter name="check" label="Check" options={checks} />
        <SelectFilter name="action" label="Action" any="All but shadow" options={ACTION_OPTIONS} />
        <SelectFilter name="range" label="Time" options={RANGE_OPTIONS} />
      </Filters>
      <Card flush>
        <FindingsList
          rows={rows}
          empty={
            <EmptyPage title={filtered ? "No finding matches" : "No findings yet"}>
              {filtered ? "Widen the filters, or choose" : "Choose"} the shadow action to see what was only recorded.
            </EmptyPage>
          }
        />
      </Card>
      <Pager next={next} />
    </Page>
  );
}
