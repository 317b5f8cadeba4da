"use client";
import { useCommand } from "@/components/live/use-command";
import { readSource } from "@/components/live/use-live";
import { Button } from "@/components/ui/button";
import { Dialog } from "@/components/ui/dialog";
import { formatCount, plural } from "@/components/ui/format";
import { FailureNotice, Notice } from "@/components/ui/notice";
import { Table } from "@/components/ui/table";
import { Code, Name } from "@/components/ui/text";
import { resultOf } from "@/lib/base/result";
import type { Suggestion } from "@/lib/offline/suggest-policy";
import { type Draft, reapply } from "@/lib/rules/policy/draft";

const figure = (value: number): string => value.toLocaleString("en-US", { maximumFractionDigits: 4 });

function Grounds({ suggestion: { runs, runsLeftOut, limits, tools, warnings } }: { suggestion: Suggestion }) {
  return (
    <>
      {runs > 0 && (
        <p>
          From the latest {plural(runs, "run")}. Each limit is about twice the most that was seen.
          {runsLeftOut > 0 && ` Left out as halted, looping or confirmed bad: ${plural(runsLeftOut, "run")}.`} Remove
          any tool that the agent used but should not have.
        </p>
      )}
      {warnings.map((warning) => (
        <Notice key={warning} tone="warn">
          {warning}
        </Notice>
      ))}
      <Table
        label="Suggested limits"
        rows={limits}
        keyOf={({ field }) => field}
        columns={[
          { header: "Limit", cell: ({ field }) => <Code>{field}</Code> },
          { header: "Most in a run", right: true, cell: ({ mostSeen }) => figure(mostSeen) },
          { header: "Suggested", right: true, cell: ({ suggested }) => figure(suggested) },
        ]}
      />
      <Table
        label="Suggested tools"
        rows={tools}
        keyOf={({ tool }) => tool}
        columns={[
          { header: "Tool", cell: ({ tool }) => <Name>{tool}</Name> },
          { header: "Calls", right: true, cell: ({ calls }) => formatCount(calls) },
          { header: "Most in a minute", right: true, cell: ({ peakPerMinute }) => formatCount(peakPerMinute) },
        ]}
      />
    </>
  );
}

export function SuggestButton({
  agent,
  draft,
  onAccept,
}: {
  agent: string;
  draft?: Draft;
  onAccept(draft: Draft): void;
}) {
  const { run, pending, value, failure, reset } = useCommand(() =>
    resultOf(() => readSource("policy-suggestion", { agent })),
  );
  function accept({ saved, policy }: Suggestion) {
    onAccept(reapply(saved, policy, draft) as Draft);
    reset();
  }
  return (
    <>
      <Button small disabled={!agent || !draft} onClick={() => run(undefined)}>
        Suggest a policy
      </Button>
      {(pending || value || failure) && (
        <Dialog title="Suggested policy" wide onClose={reset}>
          <div className="flex flex-col gap-3">
            {pending && <p role="status">Reading recorded runs…</p>}
            <FailureNotice failure={failure} />
            {value && <Grounds suggestion={value} />}
            {value && value.runs > 0 && (
              <Button variant="primary" className="self-end" onClick={() => accept(value)}>
                Put it in the draft
              </Button>
            )}
          </div>
        </Dialog>
      )}
    </>
  );
}
