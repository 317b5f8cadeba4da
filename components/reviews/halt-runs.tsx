"use client";
import { OctagonMinus } from "lucide-react";
import { sendToCore } from "@/components/live/use-command";
import { FormDialog } from "@/components/ui/dialog";
import { ReasonField } from "@/components/ui/field";
import { formatCount, plural } from "@/components/ui/format";
import { Link } from "@/components/ui/link";
import { Notice } from "@/components/ui/notice";
import { Name, Sentence } from "@/components/ui/text";
import type { RunsHalted } from "@/lib/features/reviews/answers";

function Report({ halted, alreadyHalted, failed, left }: RunsHalted) {
  return (
    <div className="flex flex-col gap-2">
      {left > 0 && (
        <Notice tone="bad">
          Not halted: {plural(left, "run")}, the longest quiet. Halt the runs again to take the next, or halt the agent.
        </Notice>
      )}
      {failed.map(({ run, detail }) => (
        <Notice key={run} tone="bad">
          <Name>{run}</Name>: <Sentence>{detail}</Sentence>
        </Notice>
      ))}
      <p role="status">
        Halted {plural(halted.length, "run")}.
        {alreadyHalted > 0 && ` ${formatCount(alreadyHalted)} already had a halt.`}
        {halted.length > 0 && " Each receipt says whether the run has stopped."}
      </p>
      <ul className="flex flex-col gap-1.5">
        {halted.map(({ run, id }) => (
          <li key={id}>
            <Link href={`/halts/${id}`}>
              Receipt for <Name>{run}</Name>
            </Link>
          </li>
        ))}
      </ul>
    </div>
  );
}

/** For a flag whose repeats came from several runs. Like any halt, it goes straight to the core. */
export function HaltRuns({ id, agent, runs }: { id: string; agent: string; runs: number }) {
  return (
    <FormDialog
      small
      needs="operator"
      trigger={
        <>
          <OctagonMinus aria-hidden />
          Halt the runs
        </>
      }
      title={`Halt the ${plural(runs, "run")} with this flag`}
      submitLabel="Halt now"
      isRepeatable
      variant="stop"
      submit={({ text }) =>
        sendToCore("POST /v1/reviews/{id}/halts", { params: { id }, body: { reason: text("reason") } })
      }
      result={(report) => <Report {...report} />}
    >
      <ReasonField enterKeyHint="send" />
      <p className="text-muted">
        Each gets a halt of its own, the latest to act first. Other runs of <Name>{agent}</Name> go on, and so do new
        ones.
      </p>
    </FormDialog>
  );
}
