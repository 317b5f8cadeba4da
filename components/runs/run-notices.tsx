"use client";
import { reopenRun } from "@/app/(dashboard)/runs/actions";
import { contestPath, peerPath } from "@/components/peers/words";
import { FormDialog } from "@/components/ui/dialog";
import { Input, ReasonField } from "@/components/ui/field";
import { Link, NameLink } from "@/components/ui/link";
import { runPath } from "@/components/ui/links";
import { Notice } from "@/components/ui/notice";
import { REASON_WORDS } from "@/components/ui/reason";
import { Code, Name } from "@/components/ui/text";
import type { RunSummary } from "@/lib/features/runs/queries";
import type { Timeline } from "@/lib/pipeline/screens/timeline";
import { reviewPath } from "./review-links";

function Reopen({ run }: { run: RunSummary }) {
  return (
    <FormDialog
      small
      needs="oncall"
      trigger="Reopen"
      title="Reopen this run"
      submitLabel="Reopen"
      submit={({ text }) =>
        reopenRun({ name: run.agent, run: run.name, reason: text("reason"), extraCycles: Number(text("extraCycles")) })
      }
    >
      <p className="text-muted">The run may step again. If the cause remains, the same check will halt it again.</p>
      <ReasonField />
      <Input
        label="Extra cycles"
        name="extraCycles"
        type="number"
        min={0}
        defaultValue={run.haltReason === "cycle_limit" ? 20 : 0}
      />
    </FormDialog>
  );
}

/** All that stops a run, each with the way to where it can be lifted. */
export function RunNotices({ run, contests }: Pick<Timeline, "run" | "contests">) {
  const { halt, haltedByCheck, waitsOn, isTraced } = run;
  return (
    <>
      {run.haltReason && (
        <Notice
          tone="bad"
          link={{ href: runPath(run.id, run.haltSeq ?? undefined), label: "Go to the step" }}
          actions={<Reopen run={run} />}
        >
          A check halted this run: {REASON_WORDS[run.haltReason].toLowerCase()} <Code>{run.haltReason}</Code>. It stays
          halted until someone on call reopens it.
          {contests.map(({ id, peer, point }) => (
            <p key={id} className="leading-6">
              The peer is <NameLink href={peerPath(run.agent, peer)} name={peer} />.{" "}
              <Link href={contestPath(id)}>
                See the contest at <Name>{point}</Name>
              </Link>
            </p>
          ))}
        </Notice>
      )}
      {haltedByCheck && !run.haltReason && (
        <Notice tone="bad" link={haltedByCheck.run && { href: runPath(haltedByCheck.run.id), label: "Go to that run" }}>
          A check halted a parent of this run
          {haltedByCheck.reason && `: ${REASON_WORDS[haltedByCheck.reason].toLowerCase()}`}. This run stays halted until
          that one is reopened.
        </Notice>
      )}
      {halt && (
        <Notice tone="bad" link={{ href: `/halts/${halt.id}`, label: "See the halt" }}>
          The kill switch covers this run{halt.isDrill && " for a drill"}
          {isTraced && ", but cannot stop it"}.
        </Notice>
      )}
      {waitsOn && (
        <Notice tone="waiting" link={{ href: reviewPath(waitsOn), label: "Go to the hold" }}>
          This run is waiting until its held step is reviewed.
        </Notice>
      )}
    </>
  );
}
