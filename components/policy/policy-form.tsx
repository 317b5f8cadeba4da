"use client";
import clsx from "clsx";
import type { ReactNode } from "react";
import { CONTROL, Input, Options, Select } from "@/components/ui/field";
import { Notice } from "@/components/ui/notice";
import type { EditorData } from "@/lib/features/fleet/policies/editor-queries";
import { type Draft, valueAt, withValue } from "@/lib/rules/policy/draft";
import { ACTIONS } from "@/lib/rules/vocabulary";
import { useNumberInput } from "./number-input";
import { ToolsForm } from "./tools-form";
import { TripwiresForm } from "./tripwires-form";
import type { DraftState } from "./use-draft";

interface Setting {
  path: string;
  label: string;
  /** Without them it is a number. */
  options?: string[];
}

const SECTIONS: Record<string, Setting[]> = {
  General: [
    { path: "mode", label: "Mode", options: ["enforce", "watch"] },
    { path: "storedContent", label: "Stored content", options: ["full", "masked", "none"] },
    { path: "maxPeerInfluence", label: "Peer influence, 0 to 1" },
  ],
  "Limits for one run": [
    { path: "maxCycles", label: "Cycles" },
    { path: "budget.usd", label: "Dollars a run" },
    { path: "budget.tokens", label: "Tokens a run" },
    { path: "budget.toolCalls", label: "Tool calls a run" },
  ],
  "Limits for one agent": [
    { path: "dailyBudget.usd", label: "Dollars a day" },
    { path: "dailyBudget.tokens", label: "Tokens a day" },
    { path: "ratePerMinute", label: "Tool calls a minute" },
  ],
};
const IN_FORM = new Set([
  "tools",
  "checks",
  "tripwires",
  "rules",
  ...Object.values(SECTIONS).flatMap((all) => all.map(({ path }) => path.split(".")[0])),
]);

interface Editing {
  data: EditorData;
  draft: Draft;
  setDraft(draft: Draft): void;
}

/** A field's value, how to set it, and in words what applies while it is empty. */
function fieldAt({ data, draft, setDraft }: Editing, keys: string[], fallback = valueAt(data.defaults, keys)) {
  const inherited = valueAt(data.inherited, keys);
  const otherwise = fallback === undefined ? "No limit" : `Default: ${fallback}`;
  return {
    value: valueAt(draft, keys),
    set: (value: unknown) => setDraft(withValue(draft, keys, value)),
    whenEmpty: inherited === undefined ? otherwise : `Inherited: ${inherited}`,
  };
}

function choiceProps({ value, set, whenEmpty }: ReturnType<typeof fieldAt>, choices: readonly string[]) {
  const chosen = String(value ?? "");
  return {
    options: [{ value: "", label: whenEmpty }, ...new Set([...choices, chosen].filter(Boolean))],
    value: chosen,
    onChange: ({ target }: { target: { value: string } }) => set(target.value || undefined),
  };
}

function SettingField({ setting: { path, label, options }, editing }: { setting: Setting; editing: Editing }) {
  const field = fieldAt(editing, path.split("."));
  const asNumber = useNumberInput(field.value, field.set);
  const hint = <code className="font-mono">{path}</code>;
  if (options) return <Select label={label} hint={hint} {...choiceProps(field, options)} />;
  return <Input label={label} hint={hint} placeholder={field.whenEmpty} {...asNumber} />;
}

function CheckRow({ check, editing }: { check: EditorData["checks"][number]; editing: Editing }) {
  const { name, summary, action, weakest = "off" } = check;
  const field = fieldAt(editing, ["checks", name], action);
  const { options, ...props } = choiceProps(field, ACTIONS.slice(ACTIONS.indexOf(weakest)));
  return (
    <li className="flex items-center justify-between gap-3 py-1.5">
      <div className="min-w-0">
        <code className="font-medium font-mono text-xs">{name}</code>
        <p className="text-muted text-xs">{summary}</p>
      </div>
      <select
        aria-label={`Action of ${name}`}
        {...props}
        className={clsx(CONTROL, "h-9 w-36! shrink-0", !props.value && "text-muted")}
      >
        <Options options={options} />
      </select>
    </li>
  );
}

function Section({ title, children }: { title: string; children: ReactNode }) {
  return (
    <fieldset className="min-w-0">
      <legend className="mb-2 w-full border-b pb-1 font-semibold text-muted text-xs">{title}</legend>
      {children}
    </fieldset>
  );
}

export function PolicyForm({ data, state: { draft, setDraft } }: { data: EditorData; state: DraftState }) {
  if (!draft)
    return <Notice tone="warn">The text cannot be read, so the form cannot show it. Mend it under Text.</Notice>;
  const editing = { data, draft, setDraft };
  const others = Object.keys(draft).filter((field) => !IN_FORM.has(field));
  return (
    <div className="flex flex-col gap-5">
      {others.length > 0 && <Notice>Also set, under Text: {others.join(", ")}.</Notice>}
      {Object.entries(SECTIONS).map(([title, settings]) => (
        <Section key={title} title={title}>
          <div className="grid grid-cols-2 gap-3 sm:auto-cols-fr sm:grid-flow-col sm:grid-cols-none">
            {settings.map((setting) => (
              <SettingField key={setting.path} setting={setting} editing={editing} />
            ))}
          </div>
        </Section>
      ))}
      <Section title="Tools">
        <ToolsForm draft={draft} setDraft={setDraft} inherited={data.inherited.tools} />
      </Section>
      <Section title="Tripwires">
        <TripwiresForm {...editing} />
      </Section>
      <Section title="Checks">
        <p className="text-muted text-xs">
          Shadow records and changes nothing. By default a check may grade its findings; an action that you choose
          applies to them all.
        </p>
        <ul className="mt-2 max-h-96 divide-y overflow-y-auto rounded-md border px-3">
          {data.checks.map((check) => (
            <CheckRow key={check.name} check={check} editing={editing} />
          ))}
        </ul>
      </Section>
    </div>
  );
}
