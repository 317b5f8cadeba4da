"use client";
import { useState } from "react";
import { useCommand } from "@/components/live/use-command";
import { readSource } from "@/components/live/use-live";
import { Button } from "@/components/ui/button";
import { Dialog } from "@/components/ui/dialog";
import { Checkbox } from "@/components/ui/field";
import { formatCount, plural } from "@/components/ui/format";
import { FailureNotice, Notice } from "@/components/ui/notice";
import { Table } from "@/components/ui/table";
import { Code, Name, Sentence } from "@/components/ui/text";
import { isObject } from "@/lib/base/json";
import { resultOf } from "@/lib/base/result";
import type { DraftedRule } from "@/lib/offline/drafting/answers";
import type { Suggestion } from "@/lib/offline/suggest-policy";
import { type Draft, reapply } from "@/lib/rules/policy/draft";

const figure = (value: number): string => value.toLocaleString("en-US", { maximumFractionDigits: 4 });

function Grounds({ suggestion: { runs, runsLeftOut, limits, tools, warnings } }: { suggestion: Suggestion }) {
  return (
    <>
      {runs > 0 && <h3 className="font-semibold">Limits and tools</h3>}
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

function DraftedRules({
  rules,
  leftOut,
  onToggle,
}: {
  rules: DraftedRule[];
  leftOut: string[];
  onToggle(name: string): void;
}) {
  return (
    <>
      <h3 className="font-semibold">Rules</h3>
      <p>
        {rules.length > 0
          ? "These held before every call of their tools. They start in shadow, so a breach is only recorded. Keep those that are your business's rules, and not only habits."
          : "No new precondition held often enough. Rules are drafted from stored calls that change something."}
      </p>
      <ul aria-label="Suggested rules" className="flex flex-col gap-3 empty:hidden">
        {rules.map(({ rule: { name, tools, require, message }, calls, runs }) => (
          <li key={name} className="flex flex-col gap-1 border-t pt-3">
            <Checkbox
              label={<Sentence>{message}</Sentence>}
              checked={!leftOut.includes(name)}
              onChange={() => onToggle(name)}
            />
            <div className="flex flex-col gap-1 pl-6">
              <Sentence className="text-muted text-xs">
                {`Before ${tools.join(", ")}. Kept by ${plural(calls, "call")} in ${plural(runs, "conversation")}.`}
              </Sentence>
              <Code>{require}</Code>
            </div>
          </li>
        ))}
      </ul>
    </>
  );
}

/** A rule that the draft already has under that name stays as it was edited. */
function withRules(draft: Draft, drafted: DraftedRule[]): Draft {
  const own: unknown[] = Array.isArray(draft.rules) ? draft.rules : [];
  const added = drafted
    .map(({ rule }) => rule)
    .filter(({ name }) => !own.some((rule) => isObject(rule) && rule.name === name));
  return added.length > 0 ? { ...draft, rules: [...own, ...added] } : draft;
}

function Choices({
  suggestion,
  draft,
  onAccept,
}: {
  suggestion: Suggestion;
  draft: Draft;
  onAccept(draft: Draft): void;
}) {
  const { saved, policy, rules, runs } = suggestion;
  const [leftOut, setLeftOut] = useState<string[]>([]);
  if (runs === 0) return <Grounds suggestion={suggestion} />;
  const toggle = (name: string) =>
    setLeftOut(leftOut.includes(name) ? leftOut.filter((other) => other !== name) : [...leftOut, name]);
  const chosen = rules.filter(({ rule }) => !leftOut.includes(rule.name));
  const withLimits = () => reapply(saved, { ...policy, rules: saved.rules }, draft) as Draft;
  return (
    <>
      <DraftedRules rules={rules} leftOut={leftOut} onToggle={toggle} />
      <Grounds suggestion={suggestion} />
      <div className="flex flex-wrap justify-end gap-2">
        {rules.length > 0 && (
          <Button disabled={chosen.length === 0} onClick={() => onAccept(withRules(draft, chosen))}>
            Take only the rules
          </Button>
        )}
        <Button variant="primary" onClick={() => onAccept(withRules(withLimits(), chosen))}>
          Put it in the draft
        </Button>
      </div>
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
  function accept(changed: Draft) {
    onAccept(changed);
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
            {value && draft && <Choices suggestion={value} draft={draft} onAccept={accept} />}
          </div>
        </Dialog>
      )}
    </>
  );
}
