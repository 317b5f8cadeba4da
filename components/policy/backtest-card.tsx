"use client";
import { useQuery } from "@tanstack/react-query";
import { useState } from "react";
import { cancelBacktest, startBacktest } from "@/app/(dashboard)/policy/actions";
import { FLEET, usePerson, useRefusal } from "@/components/live/session";
import { callCore, useCommand } from "@/components/live/use-command";
import { Button } from "@/components/ui/button";
import { Card } from "@/components/ui/card";
import { Select } from "@/components/ui/field";
import { formatCount, plural } from "@/components/ui/format";
import { FailureNotice, Notice } from "@/components/ui/notice";
import type { EditorData } from "@/lib/features/fleet/policies/editor-queries";
import { namesOf } from "@/lib/rules/layers/owner";
import { type Draft, samePolicy } from "@/lib/rules/policy/draft";
import { BacktestResult } from "./backtest-result";
import type { DraftState } from "./use-draft";

const READ_PROGRESS_EVERY_MS = 400;
const DAYS = [1, 7, 30, 90].map((days) => ({ value: String(days), label: plural(days, "day") }));
const RUNS = [100, 1000, 10_000].map((runs) => ({ value: String(runs), label: plural(runs, "run") }));

/** Progress adds nothing to the ledger, so the live stream does not announce it. */
function useBacktest(id: string | undefined) {
  return useQuery({
    queryKey: ["backtest", id],
    queryFn: () => callCore("GET /v1/backtests/{id}", { params: { id: id ?? "" } }),
    enabled: id !== undefined,
    refetchInterval: ({ state }) => ((state.data?.state ?? "running") === "running" ? READ_PROGRESS_EVERY_MS : false),
  });
}

export function BacktestCard({ data, state: { draft, valid } }: { data: EditorData; state: DraftState }) {
  const [days, setDays] = useState("30");
  const [maxRuns, setMaxRuns] = useState("1000");
  const [tested, setTested] = useState<Draft>();
  const start = useCommand(startBacktest);
  const cancel = useCommand(cancelBacktest);
  const id = start.value?.id;
  const { data: backtest, error } = useBacktest(id);
  const running = id !== undefined && (backtest?.state ?? "running") === "running";
  const [ofRole, { readsContent }] = [useRefusal("operator", data.isTheirs ? undefined : FLEET), usePerson()];
  const refusal = ofRole ?? (readsContent ? undefined : "A backtest needs a role that reads content.");

  function begin() {
    if (!draft) return;
    setTested(draft);
    cancel.reset();
    void start.run({ ...namesOf(data), policy: draft, days: Number(days), maxRuns: Number(maxRuns) });
  }

  return (
    <Card title="Backtest" description="Replays recorded runs under the draft. It saves nothing, and no agent notices.">
      <div className="flex flex-col gap-3">
        <div className="grid grid-cols-2 items-end gap-2 sm:grid-cols-[1fr_1fr_auto]">
          <Select label="Period" options={DAYS} value={days} onChange={({ target }) => setDays(target.value)} />
          <Select label="At most" options={RUNS} value={maxRuns} onChange={({ target }) => setMaxRuns(target.value)} />
          {running ? (
            <Button onClick={() => cancel.run({ id })}>Cancel</Button>
          ) : (
            <Button disabled={refusal !== undefined || !valid || start.pending} onClick={begin}>
              Run backtest
            </Button>
          )}
        </div>
        {refusal && <p className="text-muted text-xs">{refusal}</p>}
        <FailureNotice failure={start.failure ?? cancel.failure} />
        {running && (
          <div className="flex flex-col gap-1">
            <progress
              aria-label="Backtest progress"
              max={backtest?.totalSteps || 1}
              value={backtest?.totalSteps ? backtest.steps : undefined}
              className="h-2 w-full accent-ink"
            />
            <p className="text-muted text-xs">
              {backtest?.totalSteps
                ? `${formatCount(backtest.steps)} of ${plural(backtest.totalSteps, "step")}`
                : "Finding runs…"}
            </p>
          </div>
        )}
        {running && error && <Notice tone="warn">Its progress is not known. {error.message}</Notice>}
        {backtest?.state === "cancelled" && <Notice>The backtest was cancelled.</Notice>}
        {backtest?.state === "failed" && <Notice tone="bad">{backtest.failure}</Notice>}
        {backtest?.report && !samePolicy(tested, draft) && (
          <Notice tone="warn">The draft has changed since this backtest. Run it again.</Notice>
        )}
        {backtest?.report && <BacktestResult report={backtest.report} showAgents={!data.agent} />}
      </div>
    </Card>
  );
}
