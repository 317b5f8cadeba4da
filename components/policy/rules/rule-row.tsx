"use client";
import { useState } from "react";
import { FLEET, useCan } from "@/components/live/session";
import { useRoute } from "@/components/live/use-live";
import { Badge, OutcomeBadge } from "@/components/ui/badge";
import { Button } from "@/components/ui/button";
import { Checkbox, Input, Select, TextArea } from "@/components/ui/field";
import { Link } from "@/components/ui/link";
import { Notice } from "@/components/ui/notice";
import { Content, Name, Prose } from "@/components/ui/text";
import type { SeenTool } from "@/lib/offline/writing/answers";
import type { PolicyFault } from "@/lib/rules/answers";
import { type Draft, samePolicy, withValue } from "@/lib/rules/policy/draft";
import { ASKED_STAGES, DEFAULT_ASK_TIMEOUT_MS, DEFAULT_ASK_UPSTREAM } from "@/lib/rules/policy/rule-settings";
import { ACTIONS } from "@/lib/rules/vocabulary";
import { useNumberInput } from "../number-input";
import { CompletingText } from "./completing-text";
import { completeExpression, completeTools } from "./completions";

const STAGE_LABELS = { decide: "Calls", observe: "Observations", respond: "Responses" };

const textsIn = (value: unknown): string[] => (Array.isArray(value) ? value.map(String) : []);
const namesIn = (typed: string): string[] => typed.split(",").flatMap((name) => name.trim() || []);

interface Editing {
  rule: Draft;
  set(field: string, value: unknown): void;
}

/** An empty text leaves the field out. */
const textProps = ({ rule, set }: Editing, field: string) => ({
  value: String(rule[field] ?? ""),
  onChange: ({ target }: { target: { value: string } }) => set(field, target.value || undefined),
});

function AskFields(editing: Editing) {
  const { rule, set } = editing;
  const stages = rule.stages === undefined ? ["decide"] : textsIn(rule.stages);
  const timeout = useNumberInput(rule.timeoutMs, (value) => set("timeoutMs", value));
  // Only an admin of the whole fleet may list them.
  const upstreams = useRoute("GET /v1/upstreams", useCan("admin", FLEET) ? {} : null).data?.upstreams;
  const isMissing = upstreams?.every(({ name }) => name !== (rule.upstream ?? DEFAULT_ASK_UPSTREAM));
  const toggle = (stage: string) => ASKED_STAGES.filter((each) => stages.includes(each) !== (each === stage));
  return (
    <>
      <TextArea
        label="Question"
        hint="Anything but the model’s yes breaks the rule."
        rows={2}
        value={String(rule.ask)}
        onChange={({ target }) => set("ask", target.value)}
      />
      <div className="grid gap-3 sm:grid-cols-3">
        <Input
          label="Upstream"
          hint={
            <>
              {isMissing && <span className="text-warn">No upstream has this name. </span>}
              One of the <Link href="/upstreams">upstreams</Link>.
            </>
          }
          placeholder={DEFAULT_ASK_UPSTREAM}
          {...textProps(editing, "upstream")}
        />
        <Input label="Model" placeholder="The upstream’s first" {...textProps(editing, "model")} />
        <Input label="Deadline in ms" placeholder={String(DEFAULT_ASK_TIMEOUT_MS)} {...timeout} />
      </div>
      <fieldset aria-label="What it judges" className="flex flex-wrap gap-x-4">
        {ASKED_STAGES.map((stage) => (
          <Checkbox
            key={stage}
            label={STAGE_LABELS[stage]}
            checked={stages.includes(stage)}
            onChange={() => set("stages", toggle(stage))}
          />
        ))}
      </fieldset>
    </>
  );
}

/** Its own line and column are those of the whole policy's text, which this form does not show. */
function Fault({ fault: { path, message, offset }, source }: { fault: PolicyFault; source: string }) {
  const field = path.replace(/^rules\[\d+\]\.?/, "");
  if (offset === undefined) return <Prose>{`${field}: ${message}`}</Prose>;
  const lines = source.slice(0, offset).split("\n");
  const start = lines.at(-1)?.length ?? 0;
  const line = `${source.split("\n")[lines.length - 1] ?? ""} `;
  const end = start + (/^\w+/.exec(line.slice(start))?.[0].length ?? 1);
  return (
    <>
      <Prose>{`Line ${lines.length}, column ${start + 1}: ${message}`}</Prose>
      <div className="mt-1 text-ink">
        <Content label="Where" text={line} spans={[{ start, end }]} unboxed />
      </div>
    </>
  );
}

interface RowProps {
  rule: Draft;
  faults: PolicyFault[];
  seen: SeenTool[];
  isOpen: boolean;
  onToggle(): void;
  /** With `undefined`, it is removed. */
  onChange(rule: Draft | undefined): void;
}

function Fields({ rule, faults, seen, onChange }: RowProps) {
  const editing: Editing = { rule, set: (field, value) => onChange(withValue(rule, [field], value)) };
  const [tools, source] = [textsIn(rule.tools), String(rule.require ?? "")];
  // A comma stays on the screen, though the draft holds only the names.
  const [typedTools, setTypedTools] = useState("");
  function typeTools(typed: string) {
    setTypedTools(typed);
    editing.set("tools", namesIn(typed).length > 0 ? namesIn(typed) : undefined);
  }
  return (
    <div className="flex flex-col gap-3 border-t p-3">
      <div className="grid gap-3 sm:grid-cols-[2fr_1fr]">
        <Input label="Name" maxLength={200} {...textProps(editing, "name")} />
        <Select
          label="Action"
          options={ACTIONS}
          {...textProps(editing, "action")}
          value={String(rule.action ?? "deny")}
        />
      </div>
      <div>
        <CompletingText
          label="Tools"
          placeholder="Every tool. Or names and globs, with commas"
          rows={1}
          value={samePolicy(namesIn(typedTools), tools) ? typedTools : tools.join(", ")}
          onValue={typeTools}
          complete={(before) => completeTools(before, seen)}
        />
        {rule.ask === undefined && (
          <CompletingText
            label="Must be true"
            aria-invalid={faults.some(({ path }) => path.endsWith(".require"))}
            rows={4}
            value={source}
            onValue={(value) => editing.set("require", value)}
            complete={(before) => completeExpression(before, tools, seen)}
          />
        )}
      </div>
      {rule.ask !== undefined && <AskFields {...editing} />}
      {faults.map((fault) => (
        <Notice key={fault.path + fault.message} tone="bad">
          <Fault fault={fault} source={source} />
        </Notice>
      ))}
      <Input
        label="Message"
        hint="The agent reads it, so say how to put things right."
        {...textProps(editing, "message")}
      />
      <Button small className="self-start" onClick={() => onChange(undefined)}>
        Remove the rule
      </Button>
    </div>
  );
}

export function RuleSummary({ rule }: { rule: Draft }) {
  const judged = rule.stages === undefined || rule.tools !== undefined ? rule.tools : rule.stages;
  return (
    <>
      <Name className="font-medium font-mono">{String(rule.name ?? "")}</Name>
      <OutcomeBadge outcome={ACTIONS.find((action) => action === rule.action) ?? "deny"} />
      <Name className="text-muted text-xs">{textsIn(judged).join(", ") || "every tool"}</Name>
    </>
  );
}

export function RuleRow(props: RowProps) {
  const { rule, faults, isOpen, onToggle } = props;
  return (
    <fieldset aria-label={`Rule ${rule.name ?? ""}`} className="min-w-0 rounded-md border">
      <button
        type="button"
        aria-expanded={isOpen}
        onClick={onToggle}
        className="flex w-full flex-wrap items-center gap-x-2 gap-y-1 rounded-md px-3 py-2 text-left hover:bg-sunken"
      >
        <RuleSummary rule={rule} />
        {faults.length > 0 && <Badge tone="bad">has a fault</Badge>}
        <span className="ml-auto text-muted text-xs">{isOpen ? "Close" : "Edit"}</span>
      </button>
      {isOpen && <Fields {...props} />}
    </fieldset>
  );
}
