"use client";
import { OctagonMinus, Printer } from "lucide-react";
import { DownloadLink } from "@/components/ledger/download";
import { useCan } from "@/components/live/session";
import { sendToCore, useCommand } from "@/components/live/use-command";
import { type Live, useLive } from "@/components/live/use-live";
import { Button } from "@/components/ui/button";
import { Card } from "@/components/ui/card";
import { ReasonDialog } from "@/components/ui/dialog";
import { Link } from "@/components/ui/link";
import { FailureNotice, Notice } from "@/components/ui/notice";
import { Page } from "@/components/ui/page";
import { Code, Prose } from "@/components/ui/text";
import { Time } from "@/components/ui/time";
import type { ShownReport } from "@/lib/features/kill-switch/drills/queries";
import { describeScope } from "@/lib/features/kill-switch/halts/scope";
import { ReportMeasurements } from "./report-measurements";
import { ReportRecord } from "./report-record";
import { ReportSummary } from "./report-summary";
import { Reschedule } from "./reschedule";

const evidencePath = (id: string): string => `/v1/drills/${id}/evidence`;

/** Straight to the core, as the kill switch goes. */
function FireHalt({ id, scope }: Pick<ShownReport, "id" | "scope">) {
  const { run, pending, failure } = useCommand(() => sendToCore("POST /v1/drills/{id}/fire", { params: { id } }));
  if (!useCan("oncall", scope)) return <Notice>Firing it needs the on-call role over all that it halts.</Notice>;
  return (
    <>
      <Button variant="stop" className="h-11! sm:self-start" disabled={pending} onClick={() => run(undefined)}>
        <OctagonMinus aria-hidden />
        Fire the drill's halt
      </Button>
      <FailureNotice failure={failure} />
    </>
  );
}

function Actions({ report: { id, state, scope, endedAt, schedule } }: { report: ShownReport }) {
  if (endedAt !== null) {
    return (
      <>
        <DownloadLink href={evidencePath(id)}>Evidence</DownloadLink>
        <Button onClick={() => window.print()}>
          <Printer aria-hidden />
          Print
        </Button>
      </>
    );
  }
  if (state === "scheduled" && schedule) return <Reschedule id={id} scope={scope} timeZone={schedule.timeZone} />;
  return (
    <ReasonDialog
      needs="oncall"
      over={scope}
      trigger="Call it off"
      title="Call off this drill"
      submitLabel="End the drill"
      submit={(reason) => sendToCore("POST /v1/drills/{id}/cancel", { params: { id }, body: { reason } })}
    >
      <p>Its halt is released at once, and it is recorded as inconclusive.</p>
    </ReasonDialog>
  );
}

export function ReportScreen({ live }: { live: Live<ShownReport> }) {
  const report = useLive(live);
  const { id, state, scope, startedAt, dueAt, halt } = report;
  return (
    <Page
      title={<Prose>{`Drill over ${describeScope(scope)}`}</Prose>}
      description={
        <>
          A rehearsal of the Checksix kill switch, <Time full at={startedAt ?? dueAt} />
        </>
      }
      actions={<Actions report={report} />}
    >
      <ReportSummary report={report} />
      {state === "paging" && <FireHalt id={id} scope={scope} />}
      {halt && <ReportMeasurements report={report} haltId={halt.id} />}
      <ReportRecord report={report} />
      {report.endedAt !== null && (
        <Card title="For an auditor">
          <p>
            Hand over this report and its{" "}
            <a href={evidencePath(id)} download className="link">
              evidence file
            </a>
            , which holds its ledger entries with their proofs and a signed checkpoint.{" "}
            <Code>checksix ledger verify FILE --key KEY</Code> checks the file without a server. Send the key, from the{" "}
            <Link href="/ledger">Ledger screen</Link>, by another way.
          </p>
        </Card>
      )}
    </Page>
  );
}
