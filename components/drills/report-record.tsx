"use client";
import { addNote, signOff } from "@/app/(dashboard)/drills/actions";
import { Card } from "@/components/ui/card";
import { FormDialog } from "@/components/ui/dialog";
import { Facts } from "@/components/ui/facts";
import { TextArea } from "@/components/ui/field";
import { formatActor, formatDuration } from "@/components/ui/format";
import { Link } from "@/components/ui/link";
import { Code, Prose } from "@/components/ui/text";
import { Time } from "@/components/ui/time";
import type { ShownReport } from "@/lib/features/kill-switch/drills/queries";
import { EVERY_LABELS } from "@/lib/features/kill-switch/drills/vocabulary";
import { describeScope } from "@/lib/features/kill-switch/halts/scope";
import type { KindsIn } from "@/lib/ledger/kinds";
import { MODE_LABELS } from "./plan-fields";

const DEEDS: Record<KindsIn<"drill.*">, string> = {
  "drill.scheduled": "scheduled it for",
  "drill.reminded": "raised a reminder",
  "drill.postponed": "postponed it to",
  "drill.skipped": "skipped it",
  "drill.missed": "marked it missed",
  "drill.paged": "paged the on-call person",
  "drill.started": "fired the halt",
  "drill.ended": "ended it and recorded the verdict",
  "drill.noted": "noted",
  "drill.signed_off": "signed off the report",
};

function Event({ seq, at, kind, actor, dueAt, text }: ShownReport["entries"][number]) {
  return (
    <li className="break-inside-avoid border-t px-4 py-2 first:border-t-0">
      <Prose className="font-medium">{formatActor(actor)}</Prose> {DEEDS[kind]}{" "}
      {dueAt !== undefined && <Time full at={dueAt} />}
      {text && <Prose className="block">{text}</Prose>}
      <div className="text-muted text-xs">
        <Time full at={at} /> · ledger entry {seq}
      </div>
    </li>
  );
}

function SignOff({ report: { id, scope, endedAt, signedOffAt, signedOffBy } }: { report: ShownReport }) {
  if (signedOffAt !== null && signedOffBy !== null) {
    return (
      <>
        <Prose>{formatActor(signedOffBy)}</Prose>, <Time full at={signedOffAt} />
      </>
    );
  }
  return (
    <span className="inline-flex flex-wrap items-baseline gap-2">
      Not yet
      {endedAt !== null && (
        <FormDialog
          small
          needs="oncall"
          over={scope}
          trigger="Sign off"
          title="Sign off this report"
          submitLabel="Sign it off"
          submit={({ optional }) => signOff({ id, note: optional("note") })}
        >
          <p>The ledger records that you have read it. The verdict stays as it is.</p>
          <TextArea label="Note" name="note" rows={3} hint="Optional." />
        </FormDialog>
      )}
    </span>
  );
}

/** What was planned, who did what, and where the ledger has it. */
export function ReportRecord({ report }: { report: ShownReport }) {
  const { id, scope, deadlineMs, mode, respondWithinMs, schedule, halt, verdict, entries } = report;
  const noteButton = (
    <FormDialog
      small
      needs="operator"
      over={scope}
      trigger="Add a note"
      submitLabel="Add it"
      submit={({ text }) => addNote({ id, note: text("note") })}
    >
      <TextArea label="Note" name="note" rows={4} required />
    </FormDialog>
  );
  return (
    <div className="grid items-start gap-4 xl:grid-cols-[3fr_2fr]">
      <Card flush title="Record and notes" actions={noteButton}>
        <ol>
          {entries.map((entry) => (
            <Event key={entry.seq} {...entry} />
          ))}
        </ol>
      </Card>
      <Card title="Particulars">
        <Facts
          items={{
            Drill: <Code>{id}</Code>,
            Scope: <Prose>{describeScope(scope)}</Prose>,
            Deadline: formatDuration(deadlineMs),
            Mode: MODE_LABELS[mode],
            "Time to respond": mode === "paged" && formatDuration(respondWithinMs),
            Schedule: schedule && (
              <Prose>{`${schedule.name}: ${EVERY_LABELS[schedule.every].toLowerCase()}, ${schedule.timeZone}`}</Prose>
            ),
            Halt: halt && <Link href={`/halts/${halt.id}`}>Ledger entry {halt.seq}</Link>,
            Verdict: verdict && `Ledger entry ${verdict.seq}`,
            Release: halt?.releasedSeq && `Ledger entry ${halt.releasedSeq}`,
            "Signed off": <SignOff report={report} />,
          }}
        />
      </Card>
    </div>
  );
}
