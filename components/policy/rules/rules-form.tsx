"use client";
import { useState } from "react";
import { Notice } from "@/components/ui/notice";
import { isObject } from "@/lib/base/json";
import type { EditorData } from "@/lib/features/fleet/policies/editor-queries";
import { valueAt, withValue } from "@/lib/rules/policy/draft";
import type { DraftState } from "../use-draft";
import { NewRule } from "./new-rule";
import { StepQuote } from "./quoted-step";
import { RuleRow, RuleSummary } from "./rule-row";
import type { TrafficQuery } from "./use-traffic";

const HEADING = "border-b pb-1 font-semibold text-muted text-xs";

interface Props {
  data: EditorData;
  state: DraftState;
  traffic: TrafficQuery;
}

export function RulesForm({ data, state: { draft, setDraft, faults }, traffic }: Props) {
  const [open, setOpen] = useState<number>();
  if (!draft)
    return <Notice tone="warn">The text cannot be read, so its rules cannot be shown. Mend it under Text.</Notice>;
  const own: unknown[] = Array.isArray(draft.rules) ? draft.rules : [];
  const inherited = data.inherited.rules ?? [];
  const { tools: seen = [], step: against } = traffic.data ?? {};
  const save = (rules: unknown[]) => setDraft(withValue(draft, ["rules"], rules.length > 0 ? rules : undefined));
  function remove(index: number) {
    save(own.toSpliced(index, 1));
    setOpen(undefined);
  }
  return (
    <div className="flex flex-col gap-3">
      {against && (
        <section aria-label="The step to write against" className="flex flex-col gap-1">
          <h3 className={HEADING}>Against this step</h3>
          <StepQuote step={against} />
        </section>
      )}
      <h3 className={HEADING}>Add a rule</h3>
      <NewRule
        key={against?.seq}
        seen={seen}
        against={against}
        takenNames={[...own, ...inherited].map((rule) => valueAt(rule, ["name"]))}
        onAdd={(rule) => {
          save([...own, rule]);
          setOpen(own.length);
        }}
      />
      {traffic.error && <Notice tone="warn">Names cannot be completed. {traffic.error.message}</Notice>}
      {traffic.data && seen.length === 0 && (
        <p className="text-muted text-xs">Names are completed once calls have been recorded.</p>
      )}
      {own.length > 0 && <h3 className={HEADING}>In this draft</h3>}
      {own.map((rule, index) => (
        <RuleRow
          key={index}
          rule={isObject(rule) ? rule : {}}
          faults={faults.filter(({ path }) => path.startsWith(`rules[${index}]`))}
          seen={seen}
          isOpen={open === index}
          onToggle={() => setOpen(open === index ? undefined : index)}
          onChange={(next) => (next ? save(own.with(index, next)) : remove(index))}
        />
      ))}
      {inherited.length > 0 && <h3 className={HEADING}>From wider policies, which apply as well</h3>}
      {inherited.map((rule, index) => (
        <p key={index} className="flex flex-wrap items-center gap-x-2 px-3">
          <RuleSummary rule={rule} />
        </p>
      ))}
    </div>
  );
}
