"use client";
import { X } from "lucide-react";
import { Button } from "@/components/ui/button";
import { Input, Select } from "@/components/ui/field";
import { Name } from "@/components/ui/text";
import { isObject } from "@/lib/base/json";
import { MINUTE_MS, SECOND_MS } from "@/lib/base/time";
import type { EditorData } from "@/lib/features/fleet/policies/editor-queries";
import { findingNamed, nameOfFinding, RULE_CHECK } from "@/lib/rules/finding-names";
import { type Draft, valueAt, withValue } from "@/lib/rules/policy/draft";
import {
  describeCondition,
  MAX_TRIPWIRES,
  TRIPWIRE_ACTIONS,
  TRIPWIRE_OUTCOMES,
  tripwireSchema,
} from "@/lib/rules/policy/tripwire-settings";
import { useNumberInput } from "./number-input";

/** A new one rehearses, so that saving it unread halts nothing. */
const STARTER = { outcome: "halt", runs: 5, withinMs: 10 * MINUTE_MS, action: "shadow" };

interface RowProps {
  tripwire: Draft;
  data: EditorData;
  /** A setting of the draft, or else the inherited one. */
  setting(...path: string[]): unknown;
  /** With `undefined`, it is removed. */
  onChange(tripwire: Draft | undefined): void;
}

function Meaning({ tripwire, setting }: Pick<RowProps, "tripwire" | "setting">) {
  const { data: valid } = tripwireSchema.safeParse(tripwire);
  if (!valid) return <p className="text-warn text-xs">Not complete yet. See the faults under Changes.</p>;
  const action = valid.check && setting("checks", valid.check);
  if (action === "off" || action === "shadow")
    return <p className="text-warn text-xs">It cannot trip while this check is set to {action}.</p>;
  const watched = setting("mode") === "watch";
  const effect = watched || valid.action === "shadow" ? "Records a rehearsal" : "Halts the agent";
  return (
    <p className="text-muted text-xs">
      {effect} on {describeCondition(valid)}.{watched && " Watch mode halts nothing."}
    </p>
  );
}

function TripwireRow({ tripwire, data, setting, onChange }: RowProps) {
  const set = (field: string, value: unknown) => onChange(withValue(tripwire, [field], value));
  const name = String(tripwire.name ?? "");
  const runs = useNumberInput(tripwire.runs, (value) => set("runs", value));
  const seconds = useNumberInput(
    typeof tripwire.withinMs === "number" ? tripwire.withinMs / SECOND_MS : tripwire.withinMs,
    (value) => set("withinMs", typeof value === "number" ? Math.round(value * SECOND_MS) : value),
  );
  function choice(field: string, choices: readonly string[], whenEmpty = "") {
    const value = String(tripwire[field] ?? whenEmpty);
    return {
      value,
      options: [...(whenEmpty ? [] : [{ value: "", label: "Any" }]), ...new Set([...choices, value].filter(Boolean))],
      onChange: ({ target }: { target: { value: string } }) => set(field, target.value || undefined),
    };
  }
  const rules = [setting("rules"), data.inherited.rules].flat().flatMap((rule) => valueAt(rule, ["name"]) ?? []);
  const checks = [
    ...data.checks.map((check) => check.name),
    ...rules.map((rule) => nameOfFinding({ check: RULE_CHECK, code: String(rule) })),
  ];
  const chosen = nameOfFinding({ check: String(tripwire.check ?? ""), code: String(tripwire.code ?? "") });
  function choose(name: string) {
    const { check, code } = findingNamed(name);
    onChange(withValue(withValue(tripwire, ["code"], code), ["check"], check || undefined));
  }
  return (
    <fieldset aria-label={`Tripwire ${name}`} className="flex min-w-0 flex-col gap-2 rounded-md border p-3">
      <div className="grid grid-cols-2 gap-3 sm:grid-cols-3">
        <Input label="Name" maxLength={200} value={name} onChange={({ target }) => set("name", target.value)} />
        <Select
          label="Check"
          {...choice("check", [...checks, chosen])}
          value={chosen}
          onChange={({ target }) => choose(target.value)}
        />
        <Select label="Outcome" {...choice("outcome", TRIPWIRE_OUTCOMES)} />
        <Input label="Different runs" {...runs} />
        <Input label="Within seconds" {...seconds} />
        <Select label="Action" {...choice("action", TRIPWIRE_ACTIONS, "halt")} />
      </div>
      <div className="flex items-center justify-between gap-2">
        <Meaning tripwire={tripwire} setting={setting} />
        <Button small variant="quiet" aria-label={`Remove the tripwire ${name}`} onClick={() => onChange(undefined)}>
          <X aria-hidden />
        </Button>
      </div>
    </fieldset>
  );
}

export function TripwiresForm({
  data,
  draft,
  setDraft,
}: {
  data: EditorData;
  draft: Draft;
  setDraft(draft: Draft): void;
}) {
  const own: unknown[] = Array.isArray(draft.tripwires) ? draft.tripwires : [];
  const inherited = (data.inherited.tripwires ?? []).map((tripwire) => ({ action: "halt", ...tripwire }));
  const save = (list: unknown[]) => setDraft(withValue(draft, ["tripwires"], list.length > 0 ? list : undefined));
  function add() {
    let number = own.length + 1;
    while (own.some((tripwire) => valueAt(tripwire, ["name"]) === `tripwire-${number}`)) number += 1;
    save([...own, { name: `tripwire-${number}`, ...STARTER }]);
  }
  return (
    <div className="flex flex-col gap-2">
      <p className="text-muted text-xs">
        A tripwire halts an agent when too many of its runs go wrong, and pages on-call. Only a person releases it.
        Shadow rehearses it, and halts nothing.
      </p>
      {inherited.length > 0 && (
        <div className="text-muted text-xs">
          These are inherited, and apply as well:
          <ul aria-label="Inherited tripwires" className="list-disc pl-5">
            {inherited.map(({ action, ...tripwire }, index) => (
              <li key={index}>
                <Name className="font-mono">{tripwire.name}</Name>: {action} on {describeCondition(tripwire)}
              </li>
            ))}
          </ul>
        </div>
      )}
      {own.map((tripwire, index) => (
        <TripwireRow
          key={index}
          tripwire={isObject(tripwire) ? tripwire : {}}
          data={data}
          setting={(...path) => valueAt(draft, path) ?? valueAt(data.inherited, path)}
          onChange={(next) => save(next ? own.with(index, next) : own.toSpliced(index, 1))}
        />
      ))}
      <Button small className="self-start" disabled={own.length >= MAX_TRIPWIRES} onClick={add}>
        Add a tripwire
      </Button>
    </div>
  );
}
