"use client";
import { X } from "lucide-react";
import { type FormEvent, useState } from "react";
import { Button } from "@/components/ui/button";
import { Checkbox, Input } from "@/components/ui/field";
import { Code, Name } from "@/components/ui/text";
import { isObject } from "@/lib/base/json";
import { type Draft, fieldOf, withValue } from "@/lib/rules/policy/draft";
import type { PolicyDocument, ToolPolicy } from "@/lib/rules/policy/schema";
import { inheritedFrom, toolPolicy, withoutInherited } from "@/lib/rules/policy/tools";
import { NumberInput } from "./number-input";

const IN_ROW = ["readOnly", "approval", "ratePerMinute"];

const isGlob = (name: string): boolean => name.includes("*");

function demandsOf({ approval, schema, ratePerMinute, collective }: ToolPolicy): string[] {
  return [
    approval === "person" && "a person’s approval",
    typeof approval === "object" && "a vote",
    schema && "a schema",
    ratePerMinute !== undefined && `${ratePerMinute} calls a minute`,
    collective && "collective",
  ].filter((demand) => typeof demand === "string");
}

interface RowProps {
  name: string;
  tool: Draft;
  /** What the wider layers give the tool. Nothing for a glob, whose tools may each inherit something else. */
  inherited: ToolPolicy | undefined;
  set(path: string[], value: unknown): void;
}

function ToolRow({ name, tool, inherited = {}, set }: RowProps) {
  const approval = tool.approval ?? inherited.approval ?? "none";
  const byQuorum = isObject(approval);
  const others = Object.keys(tool).filter((field) => !IN_ROW.includes(field));
  const kept = demandsOf(Object.fromEntries(Object.entries(inherited).filter(([field]) => !(field in tool))));
  const [whenOn, whenOff] = (inherited.approval ?? "none") === "none" ? ["person", undefined] : [undefined, "none"];
  return (
    <li className="flex flex-wrap items-center gap-x-4 gap-y-1 py-1.5">
      <div className="min-w-0 flex-1 basis-36">
        <Name className="font-mono text-xs">{name}</Name> {others.length > 0 && <Code>with {others.join(", ")}</Code>}
        {kept.length > 0 && <p className="text-muted text-xs">Inherited: {kept.join(", ")}</p>}
        {tool.approval === "none" && <p className="text-warn text-xs">Lifts any inherited approval</p>}
      </div>
      <Checkbox
        label="Read-only"
        aria-label={`Read-only: ${name}`}
        checked={tool.readOnly === true}
        onChange={({ target }) => set(["readOnly"], target.checked || undefined)}
      />
      <Checkbox
        label={byQuorum ? "Quorum" : "Approval"}
        aria-label={`${byQuorum ? "Quorum" : "Approval"}: ${name}`}
        checked={approval !== "none"}
        onChange={({ target }) => set(["approval"], target.checked ? whenOn : whenOff)}
      />
      <div className="flex items-center gap-1">
        <NumberInput
          aria-label={`Calls a minute: ${name}`}
          placeholder={String(inherited.ratePerMinute ?? (isGlob(name) ? "Not set" : "No limit"))}
          value={tool.ratePerMinute}
          onValue={(rate) => set(["ratePerMinute"], rate)}
          className="w-24!"
        />
        <span aria-hidden className="text-muted text-xs">
          /min
        </span>
        <Button small variant="quiet" aria-label={`Remove ${name}`} onClick={() => set([], undefined)}>
          <X aria-hidden />
        </Button>
      </div>
    </li>
  );
}

export function ToolsForm({
  draft,
  setDraft,
  inherited,
}: {
  draft: Draft;
  setDraft(draft: Draft): void;
  inherited?: PolicyDocument["tools"];
}) {
  const [name, setName] = useState("");
  const tools = isObject(draft.tools) ? draft.tools : undefined;
  const inheritedTools = inheritedFrom(inherited);
  function add(event: FormEvent) {
    event.preventDefault();
    setDraft(withValue(draft, ["tools", name.trim()], fieldOf(tools, name.trim()) ?? {}));
    setName("");
  }
  return (
    <div className="flex flex-col gap-2">
      <Checkbox
        label={inherited ? "Use a list of its own, in place of the inherited one" : "Allow only the listed tools"}
        checked={tools !== undefined}
        onChange={({ target }) =>
          setDraft(withValue(draft, ["tools"], target.checked ? (withoutInherited(inherited) ?? {}) : undefined))
        }
      />
      {!tools && (
        <p className="wrap-anywhere text-muted text-xs">
          {inherited
            ? `The inherited list allows: ${Object.keys(inherited).join(", ") || "no tool"}.`
            : "Any tool is allowed."}
        </p>
      )}
      {tools && (
        <>
          {Object.keys(tools).length === 0 && (
            <p className="text-warn text-xs">The list is empty, so no tool is allowed.</p>
          )}
          <ul className="divide-y">
            {Object.entries(tools).map(([tool, settings]) => (
              <ToolRow
                key={tool}
                name={tool}
                tool={isObject(settings) ? settings : {}}
                inherited={isGlob(tool) ? undefined : toolPolicy({ tools: inheritedTools }, tool)}
                set={(path, value) => setDraft(withValue(draft, ["tools", tool, ...path], value))}
              />
            ))}
          </ul>
          {inheritedTools && Object.keys(tools).some(isGlob) && (
            <div className="text-muted text-xs">
              A tool that a glob allows keeps what the wider policies demand of it, unless the glob sets that itself:
              <ul aria-label="Inherited demands" className="list-disc pl-5">
                {Object.entries(inheritedTools).map(([tool, settings]) => (
                  <li key={tool}>
                    <Name className="font-mono">{tool}</Name>: {demandsOf(settings).join(", ") || "nothing"}
                  </li>
                ))}
              </ul>
            </div>
          )}
          <form onSubmit={add} className="flex items-end gap-2">
            <Input
              label="Tool to add"
              placeholder="search, read_* or *"
              maxLength={200}
              value={name}
              onChange={({ target }) => setName(target.value)}
            />
            <Button type="submit" disabled={name.trim() === ""}>
              Add
            </Button>
          </form>
        </>
      )}
    </div>
  );
}
