"use client";
import { useState } from "react";
import { useFleet } from "@/components/live/session";
import { Input, Select } from "@/components/ui/field";
import type { Values } from "@/components/ui/form";
import { MINUTE_MS, SECOND_MS } from "@/lib/common/time";
import {
  DEFAULT_DEADLINE_MS,
  DEFAULT_RESPOND_WITHIN_MS,
  MAX_DEADLINE_MS,
  MAX_RESPOND_WITHIN_MS,
  type Plan,
} from "@/lib/drills/plan";
import type { Scope } from "@/lib/halts/scope";

export const MODE_LABELS: Record<Plan["mode"], string> = {
  automatic: "Checksix",
  paged: "The on-call person, when paged",
};

export function planOf({ text, optional }: Values) {
  const [scope, run, minutes] = [JSON.parse(text("scope")) as Scope, optional("run"), optional("respondMinutes")];
  return {
    scope: scope.kind === "agent" && run ? { kind: "run", agent: scope.agent, run } : scope,
    deadlineMs: Math.round(Number(text("deadlineSeconds")) * SECOND_MS),
    mode: text("mode"),
    respondWithinMs: minutes && Math.round(Number(minutes) * MINUTE_MS),
  };
}

/** No scope is chosen for the person: a drill stops real work. */
export function PlanFields({ offerRun = false }) {
  const { agents } = useFleet();
  const [scope, setScope] = useState("");
  const [mode, setMode] = useState("automatic");
  const option = (label: string, value: Scope) => ({ label, value: JSON.stringify(value) });
  const scopes = [
    { label: "Choose…", value: "" },
    option("The whole fleet", { kind: "fleet" }),
    ...[...new Set(agents.flatMap(({ tags }) => tags))]
      .sort()
      .map((tag) => option(`Tag: ${tag}`, { kind: "tag", tag })),
    ...agents.map(({ name }) => option(`Agent: ${name}`, { kind: "agent", agent: name })),
  ];
  return (
    <>
      <Select
        label="Scope"
        name="scope"
        required
        options={scopes}
        value={scope}
        onChange={({ target }) => setScope(target.value)}
      />
      {offerRun && scope.startsWith('{"kind":"agent"') && (
        <Input label="Run" name="run" hint="Optional. Only this run and its children." />
      )}
      <Input
        label="Deadline in seconds"
        name="deadlineSeconds"
        type="number"
        required
        min={0.1}
        step={0.1}
        max={MAX_DEADLINE_MS / SECOND_MS}
        defaultValue={DEFAULT_DEADLINE_MS / SECOND_MS}
        hint="Every instance must stop within it. The halt is released then at the latest."
      />
      <Select
        label="Fired by"
        name="mode"
        options={Object.entries(MODE_LABELS).map(([value, label]) => ({ value, label }))}
        value={mode}
        onChange={({ target }) => setMode(target.value)}
      />
      {mode === "paged" && (
        <Input
          label="Minutes to respond"
          name="respondMinutes"
          type="number"
          required
          min={1}
          max={MAX_RESPOND_WITHIN_MS / MINUTE_MS}
          defaultValue={DEFAULT_RESPOND_WITHIN_MS / MINUTE_MS}
          hint="The page is a critical alert, sent to the destinations that take it."
        />
      )}
    </>
  );
}
