"use client";
import { useState } from "react";
import { HaltPreview, ScopeFields } from "@/components/halts/scope-fields";
import { useWidestScope } from "@/components/live/session";
import { Input, optionsOf, Select } from "@/components/ui/field";
import type { Values } from "@/components/ui/form";
import { keyOf } from "@/lib/base/answer-fields";
import { MINUTE_MS, SECOND_MS } from "@/lib/base/time";
import {
  DEFAULT_DEADLINE_MS,
  DEFAULT_RESPOND_WITHIN_MS,
  MAX_DEADLINE_MS,
  MAX_RESPOND_WITHIN_MS,
  type Plan,
} from "@/lib/features/kill-switch/drills/plan";
import type { Scope } from "@/lib/rules/scope";

export const MODE_LABELS: Record<Plan["mode"], string> = {
  automatic: "Automatic",
  paged: "Page the on-call person",
};

export function planOf({ text, optional, choice }: Values) {
  const minutes = optional("respondMinutes");
  return {
    scope: JSON.parse(text("scope")),
    deadlineMs: Math.round(Number(text("deadlineSeconds")) * SECOND_MS),
    mode: choice("mode", keyOf(MODE_LABELS).options),
    respondWithinMs: minutes ? Math.round(Number(minutes) * MINUTE_MS) : undefined,
  };
}

export function PlanFields({ offerRun = false }) {
  const [chosen, setChosen] = useState(useWidestScope());
  const [run, setRun] = useState("");
  const [mode, setMode] = useState("automatic");
  const scope: Scope = chosen.kind === "agent" && run ? { kind: "run", agent: chosen.agent, run } : chosen;
  return (
    <>
      <ScopeFields scope={chosen} onChange={setChosen} />
      {offerRun && chosen.kind === "agent" && (
        <Input
          label="Run"
          data-path="scope.run"
          hint="Optional. Only this run and its children."
          value={run}
          onChange={({ target }) => setRun(target.value)}
        />
      )}
      <input type="hidden" name="scope" value={JSON.stringify(scope)} />
      <HaltPreview scope={scope} />
      <Input
        label="Deadline in seconds"
        name="deadlineSeconds"
        data-path="deadlineMs"
        type="number"
        required
        min={0.1}
        step={0.1}
        max={MAX_DEADLINE_MS / SECOND_MS}
        defaultValue={DEFAULT_DEADLINE_MS / SECOND_MS}
        hint="Every instance must stop within it. The halt is released then at the latest."
      />
      <Select
        label="Mode"
        name="mode"
        options={optionsOf(MODE_LABELS)}
        value={mode}
        onChange={({ target }) => setMode(target.value)}
      />
      {mode === "paged" && (
        <Input
          label="Minutes to respond"
          name="respondMinutes"
          data-path="respondWithinMs"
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
