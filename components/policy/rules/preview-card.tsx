"use client";
import { keepPreviousData, useQuery } from "@tanstack/react-query";
import clsx from "clsx";
import { useState } from "react";
import { useCan, usePerson } from "@/components/live/session";
import { callCore } from "@/components/live/use-command";
import { FindingLine } from "@/components/runs/finding";
import { Card } from "@/components/ui/card";
import { formatCount, plural } from "@/components/ui/format";
import { Notice } from "@/components/ui/notice";
import { Name } from "@/components/ui/text";
import type { EditorData } from "@/lib/features/fleet/policies/editor-queries";
import type { ObjectedStep, Preview } from "@/lib/offline/writing/answers";
import { nameOfFinding } from "@/lib/rules/finding-names";
import { namesOf, type PolicyOwner } from "@/lib/rules/layers/owner";
import type { DraftState } from "../use-draft";
import { StepQuote } from "./quoted-step";

function VerdictOnStep({ step }: { step: ObjectedStep | undefined }) {
  if (!step) return <Notice>The step that you came from was not judged in the replay, as under a halt.</Notice>;
  const named = step.findings.map((finding) => `${nameOfFinding(finding)} (${finding.wouldHave ?? finding.action})`);
  if (named.length > 0)
    return <Notice tone="good">The step that you came from is caught by {named.join(", ")}.</Notice>;
  if (step.cannotTell.length > 0)
    return <Notice tone="warn">The replay cannot tell for the step that you came from.</Notice>;
  return <Notice tone="warn">The step that you came from still passes.</Notice>;
}

function Result({ preview, hasStep }: { preview: Preview; hasStep: boolean }) {
  const { runs, runsLeftOut, calls, objections, objected, latest, step } = preview;
  if (runs + runsLeftOut === 0)
    return <p className="text-muted">No run is recorded yet. Connect an agent, and its calls appear here.</p>;
  if (runs === 0) return <p className="text-muted">The run is too long to replay as you type. Run a backtest.</p>;
  return (
    <>
      {hasStep && <VerdictOnStep step={step} />}
      <p>
        In {plural(runs, "run")} with {plural(calls, "call")}, the draft objects to{" "}
        {objected > 0 ? plural(objected, "step") : "nothing"}.{runsLeftOut > 0 && " A backtest reaches further back."}
      </p>
      {objections.length > 0 && (
        <ul aria-label="By rule" className="text-xs">
          {objections.map(({ name, steps, cannotTell }) => (
            <li key={name} className="flex justify-between gap-3 py-0.5">
              <Name className="font-mono">{name}</Name>
              <span className="shrink-0">
                {formatCount(steps)}
                {cannotTell > 0 && `, and cannot tell for ${formatCount(cannotTell)}`}
              </span>
            </li>
          ))}
        </ul>
      )}
      {objections.some(({ cannotTell }) => cannotTell > 0) && (
        <p className="text-muted text-xs">
          A replay cannot tell where a value was masked, erased or not stored, or where no model was asked at the time.
        </p>
      )}
      {latest.length > 0 && (
        <ul aria-label="Steps that it objects to" className="max-h-[26rem] divide-y overflow-y-auto border-t px-1">
          {latest.map((each) => (
            <li key={each.seq} className="flex flex-col gap-1.5 py-2">
              <StepQuote step={each} />
              {each.findings.map((finding, index) => (
                <FindingLine key={index} finding={finding} />
              ))}
            </li>
          ))}
        </ul>
      )}
      {objected > latest.length && <p className="text-muted text-xs">These are the latest {latest.length}.</p>}
    </>
  );
}

/** One replay at a time, so that fast typing leaves no queue of them. */
function usePreview(
  owner: PolicyOwner,
  { text, draft, valid }: DraftState,
  step: number | undefined,
  allowed: boolean,
) {
  const [sent, setSent] = useState<{ text: string; policy: unknown }>();
  const { data, error, isFetching } = useQuery({
    queryKey: ["preview", sent?.text, step],
    queryFn: () => callCore("POST /v1/policy/preview", { body: { ...namesOf(owner), policy: sent?.policy, step } }),
    enabled: allowed && sent !== undefined,
    placeholderData: keepPreviousData,
  });
  if (valid && !isFetching && sent?.text !== text) setSent({ text, policy: draft });
  return { preview: data, error, isBehind: allowed && (isFetching || sent?.text !== text) };
}

/** `seq` is the step that the rule is being written against. */
export function PreviewCard({ data, state, seq }: { data: EditorData; state: DraftState; seq: number | undefined }) {
  const { readsContent } = usePerson();
  const allowed = useCan("operator") && readsContent && data.isTheirs;
  const { preview, error, isBehind } = usePreview(data, state, seq, allowed);
  const waiting = state.faults.length > 0 ? "Out of date until the draft’s faults are mended." : "Replaying…";
  return (
    <Card
      title="What it would have stopped"
      description={isBehind ? waiting : "The latest runs, replayed as you type."}
    >
      {!allowed && <p className="text-muted">A replay needs an operator who may read these agents’ content.</p>}
      {error && <Notice tone="warn">The runs could not be replayed. {error.message}</Notice>}
      {preview && (
        <div aria-busy={isBehind} className={clsx("flex flex-col gap-2", isBehind && "grayscale")}>
          <Result preview={preview} hasStep={seq !== undefined} />
        </div>
      )}
    </Card>
  );
}
