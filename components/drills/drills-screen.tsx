"use client";
import { type Live, useLive } from "@/components/live/use-live";
import { ReportLink } from "@/components/report/report-link";
import { Card } from "@/components/ui/card";
import { SelectFilter } from "@/components/ui/filters";
import { Page } from "@/components/ui/page";
import { EmptyPage, Pager } from "@/components/ui/pager";
import type { Drills } from "@/lib/features/kill-switch/drills/queries";
import { ENDED_STATES } from "@/lib/features/kill-switch/drills/vocabulary";
import { DrillsTable } from "./drills-table";
import { ProofNotices } from "./last-proven";
import { NewSchedule, RunDrillNow } from "./new-drill";
import { Schedules } from "./schedules";

export function DrillsScreen({ live }: { live: Live<Drills> }) {
  const { proof, schedules, drills, next } = useLive(live);
  return (
    <Page
      title="Drills"
      description="A drill flips the real kill switch, times every instance, and releases itself."
      actions={
        <>
          <ReportLink />
          <RunDrillNow />
          <NewSchedule />
        </>
      }
    >
      <ProofNotices proof={proof} />
      <Schedules schedules={schedules} />
      <Card flush title="Reports" actions={<SelectFilter name="state" label="Result" options={ENDED_STATES} />}>
        <DrillsTable
          label="Table of drills"
          drills={drills}
          empty={<EmptyPage title="No reports here">Run a drill over one agent to see how quickly it stops.</EmptyPage>}
        />
      </Card>
      <Pager next={next} />
    </Page>
  );
}
