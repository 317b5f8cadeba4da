"use client";
import { useId, useState } from "react";
import { Button } from "@/components/ui/button";
import { Input } from "@/components/ui/field";
import { Content } from "@/components/ui/text";
import { readJson, textOf } from "@/lib/base/json";
import type { QuotedStep, SeenField, SeenTool } from "@/lib/offline/writing/answers";
import type { Rule } from "@/lib/rules/policy/rule-settings";
import { fieldsOf } from "./completions";
import { type Blank, DEFAULTS, type Filled, ruleFrom, STARTERS, type Starter } from "./starters";

/** What real traffic offers for a blank, given the others. */
function offersFor(blank: Blank, { isNumeric, takesLists }: Starter, filled: Filled, seen: SeenTool[]): string[] {
  const of = (tool: string, part: "args" | "output") => fieldsOf(seen, tool ? [tool] : [], part);
  const isSingle = ({ path }: SeenField) => !path.includes("[]");
  const suits = (field: SeenField) => (takesLists || isSingle(field)) && (!isNumeric || field.isNumber);
  if (blank === "tool" || blank === "earlier") return seen.map(({ tool }) => tool);
  if (blank === "arg")
    return of(filled.tool, "args")
      .filter(suits)
      .map(({ path }) => path);
  if (blank === "earlierArg")
    return of(filled.earlier, "args")
      .filter(isSingle)
      .map(({ path }) => path);
  const outputs = of(filled.earlier, "output");
  if (blank === "field") return outputs.map(({ path }) => path);
  if (blank !== "value") return [];
  return outputs.flatMap(({ path, values }) =>
    path === filled.field ? values.map((json) => textOf(readJson(json))) : [],
  );
}

interface Props {
  seen: SeenTool[];
  takenNames: unknown[];
  /** The step that the rule is to be written against. */
  against: QuotedStep | undefined;
  onAdd(rule: Rule): void;
}

export function NewRule({ seen, takenNames, against, onAdd }: Props) {
  // Only a model can judge what is no call.
  const stage = against?.stage === "observe" || against?.stage === "respond" ? against.stage : undefined;
  const [starter, setStarter] = useState(stage && STARTERS.find(({ blanks }) => blanks.question));
  const [filled, setFilled] = useState({ ...DEFAULTS, tool: against?.tool ?? "", ...(stage && { question: "" }) });
  const id = useId();
  const rule = starter && ruleFrom(starter, filled, takenNames);
  if (stage && rule?.ask && !rule.tools) rule.stages = [stage];

  return (
    <form
      aria-label="A new rule"
      className="flex flex-col gap-3"
      onSubmit={(event) => {
        event.preventDefault();
        if (rule) onAdd(rule);
        setStarter(undefined);
      }}
    >
      <div className="flex flex-wrap gap-2">
        {STARTERS.map((each) => (
          <Button
            key={each.title}
            small
            title={each.summary}
            variant={each === starter ? "primary" : "plain"}
            aria-pressed={each === starter}
            onClick={() => setStarter(each === starter ? undefined : each)}
          >
            {each.title}
          </Button>
        ))}
      </div>
      {starter && (
        <>
          <p className="text-muted">{starter.summary}</p>
          <div className="grid gap-3 sm:grid-cols-2">
            {(Object.entries(starter.blanks) as [Blank, string][]).map(([blank, label]) => (
              <div key={blank} className={blank === "words" || blank === "question" ? "sm:col-span-2" : undefined}>
                <Input
                  label={label}
                  list={`${id}-${blank}`}
                  {...(blank === "limit" && { type: "number", step: "any" })}
                  placeholder={
                    (blank === "earlierArg" && filled.arg) || (starter.optional?.includes(blank) ? "Optional" : "")
                  }
                  autoComplete="off"
                  autoCapitalize="off"
                  value={filled[blank]}
                  onChange={({ target }) => setFilled({ ...filled, [blank]: target.value })}
                />
                <datalist id={`${id}-${blank}`}>
                  {[...new Set(offersFor(blank, starter, filled, seen))].map((offer) => (
                    <option key={offer} value={offer} />
                  ))}
                </datalist>
              </div>
            ))}
          </div>
          {rule?.require && <Content label="The rule in CEL" text={rule.require} unboxed />}
          <Button type="submit" variant="primary" className="self-start" disabled={!rule}>
            Add to the draft
          </Button>
        </>
      )}
    </form>
  );
}
