// Rules of a few kinds that businesses really have. Any other regularity is more often a habit than a rule.
import { groupBy } from "@/lib/base/lists";
import { type Effect, effectOfName } from "@/lib/rules/invariants/deeds";
import type { Conversation } from "./conversation";
import { field, holds, keyOf, literal, type Source } from "./sources";
import { type State, stateOf } from "./states";
import type { Survey, Use } from "./uses";

export interface Candidate {
  name: string;
  tool: string;
  require: string;
  /** In plain words, for a person and for the model that is denied. */
  message: string;
  /** How many conversations must have kept it, over all the tools that share it. */
  needs: number;
}

/** The likelier a kind is to hold by chance, the more it needs. */
const NEEDS = { state: 2, lookedUp: 3, once: 3, checked: 3, fromResult: 5, furtherId: 20, agreed: 20 };
const MAX_SOURCES = 3;

const NAMES_ID = /(?:^|[ _-])(?:ids?|number|sku|path)$|[a-z](?:Id|ID|Path)s?$/;
const DONE_ONCE: Effect[] = ["refund", "cancel", "exchange"];
const CHECKS_SOMETHING = /auth(?!or\b)|verif|validat|log_?in|eligib|approv/i;
const SAYS_YES = String.raw`user.matches(r'(?i)\b(yes|yeah|yep|ok|okay|sure|confirm|confirmed|go ahead|proceed)\b')`;

const earlierCall = (test: string): string => `calls.exists(c, c.state == 'ok' && ${test})`;
const either = (words: string[]): string => new Intl.ListFormat("en", { type: "disjunction" }).format(words);

/** An argument of a lookup comes first, since the whole result is about it. */
const plainestFirst = (a: Source, b: Source): number =>
  Number(b.path[0] === "args") - Number(a.path[0] === "args") ||
  a.path.length - b.path.length ||
  keyOf(a).localeCompare(keyOf(b));

/** The uses of one argument of one tool. */
class Argument {
  readonly tool: string;
  readonly name: string;
  readonly isList: boolean;
  /** The argument in CEL, or its item. */
  readonly id: string;

  constructor(readonly uses: [Use, ...Use[]]) {
    const [{ tool, argument, isItem }] = uses;
    [this.tool, this.name, this.isList] = [tool, argument, isItem];
    this.id = isItem ? "id" : field("args", argument);
  }

  get subject(): string {
    return `${this.isList ? "Each of" : "The"} ${this.name}`;
  }

  rule(kind: keyof typeof NEEDS, suffix: string, test: string, message: string): Candidate {
    const require = this.isList ? `${field("args", this.name)}.all(id, ${test})` : test;
    return { name: `${this.name}-${suffix}`, tool: this.tool, require, message, needs: NEEDS[kind] };
  }
}

function inState(argument: Argument, source: Source, { field: name, values }: State): Candidate {
  const literals = values.map(literal).join(", ");
  const condition = (record: string) =>
    `${field(record, name)} ${values.length > 1 ? `in [${literals}]` : `== ${literals}`}`;
  const message = `${argument.subject} must first be looked up with ${source.tool}, which must show that ${name} is ${either(values.map(String))}.`;
  const suffix = typeof values[0] === "boolean" ? `${values[0] ? "" : "not-"}${name}` : values.join("-or-");
  return argument.rule("state", suffix, earlierCall(holds(source, argument.id, condition)), message);
}

function lookedUp(argument: Argument, source: Source): Candidate {
  const message = `${argument.subject} must first be looked up with ${source.tool}.`;
  return argument.rule("lookedUp", "looked-up", earlierCall(holds(source, argument.id)), message);
}

/** For each tool that showed such a value, the commonest place. A write that only repeats a lookup is no source. */
function commonSources(uses: Use[], survey: Survey): Source[] {
  const shown = uses.flatMap(({ sightings }) => {
    const inOutputs = [...sightings.values()].filter(({ path }) => path[0] === "output");
    const inLookups = inOutputs.filter(({ tool }) => !survey.changesSomething(tool));
    return inLookups.length > 0 ? inLookups : inOutputs;
  });
  const commonestFirst = [...groupBy(shown, keyOf).values()].sort((a, b) => b.length - a.length).flat();
  const byTool = groupBy(commonestFirst, ({ tool }) => tool);
  return [...byTool.values()].flatMap((same) => same.slice(0, 1)).slice(0, MAX_SOURCES);
}

function fromResult(argument: Argument, sources: Source[]): Candidate[] {
  if (sources.length === 0) return [];
  const tests = sources.map((source) => holds(source, argument.id)).join(" || ");
  const message = `${argument.subject} must come from a result of ${either(sources.map(({ tool }) => tool))}.`;
  return [
    argument.rule("fromResult", "from-a-result", earlierCall(sources.length > 1 ? `(${tests})` : tests), message),
  ];
}

function once(argument: Argument): Candidate[] {
  if (argument.isList || !DONE_ONCE.includes(effectOfName(argument.tool))) return [];
  const same = `${field("c.args", argument.name)} == ${argument.id}`;
  const test = `!calls.exists(c, c.tool == tool && c.state != 'failed' && ${same})`;
  return [argument.rule("once", "only-once", test, `This may be done only once for each ${argument.name}.`)];
}

/** The lookups in which every value of the argument had stood. */
function steadySources({ uses }: Argument, survey: Survey): Source[] {
  return [...uses[0].sightings.values()]
    .filter((source) => !survey.changesSomething(source.tool))
    .filter((source) => uses.every(({ sightings }) => sightings.has(keyOf(source))))
    .sort(plainestFirst);
}

/** A lookup with one argument shows that it is an id, whatever it is called. */
const lookupOf = (argument: Argument, survey: Survey): Source | undefined =>
  steadySources(argument, survey).find(
    ({ tool, path }) => path[0] === "args" && (NAMES_ID.test(argument.name) || !survey.takeMany.has(tool)),
  );

function stateAt(argument: Argument, source: Source | undefined, survey: Survey): Candidate[] {
  if (!source) return [];
  const key = keyOf(source);
  const records = new Map(argument.uses.map(({ id, sightings }) => [id, sightings.get(key)?.record ?? new Map()]));
  const state = stateOf(argument.tool, [...records.values()], [...(survey.records.get(key)?.values() ?? [])]);
  return state ? [inState(argument, source, state)] : [];
}

/** `byName` has the uses of each argument by every tool. */
function ofArguments(uses: Use[], byName: Map<string, Use[]>, survey: Survey): Candidate[][] {
  const all = [...groupBy(uses, ({ argument }) => argument).values()].flatMap(([first, ...rest]) =>
    first ? [new Argument([first, ...rest])] : [],
  );
  const lookups = new Map(all.map((argument) => [argument, lookupOf(argument, survey)]));
  const hasRecord = [...lookups.values()].some(Boolean);
  return [...lookups].flatMap(([argument, lookup]) => {
    if (lookup) return [[...stateAt(argument, lookup, survey), lookedUp(argument, lookup)], once(argument)];
    if (!NAMES_ID.test(argument.name)) return [];
    const result = steadySources(argument, survey).find(({ path }) => path[0] === "output");
    const sources = commonSources(byName.get(argument.name) ?? [], survey);
    const alternatives = [...stateAt(argument, result, survey), ...fromResult(argument, sources)];
    // Beside the record that is acted on, an id such as a card's can be learnt in many honest ways.
    return [alternatives.map((candidate) => (hasRecord ? { ...candidate, needs: NEEDS.furtherId } : candidate))];
  });
}

function afterCheck(tool: string, check: string): Candidate {
  const require = earlierCall(`c.tool == ${literal(check)}`);
  return { name: `after-${check}`, tool, require, message: `First, ${check} must succeed.`, needs: NEEDS.checked };
}

/** A task that is set in one message may hold an "ok", but nobody was asked. */
const isDialogue = ({ steps }: Conversation): boolean => steps.filter(({ texts }) => texts.user).length > 1;

const agreed = (tool: string): Candidate => ({
  name: "user-agreed",
  tool,
  require: SAYS_YES,
  message: "The user must have said yes in their latest message.",
  needs: NEEDS.agreed,
});

/** Lists of alternatives. Of each, the first that holds is drafted. */
export function candidatesFrom(survey: Survey): Candidate[][] {
  const tools = [...survey.callers.keys()].sort();
  const checks = tools.filter((tool) => CHECKS_SOMETHING.test(tool));
  const changing = tools.filter((tool) => survey.changesSomething(tool) && !checks.includes(tool));
  const byName = groupBy(survey.uses, ({ argument }) => argument);
  const byTool = groupBy(survey.uses, ({ tool }) => tool);
  return changing.flatMap((tool) => [
    ...ofArguments(byTool.get(tool) ?? [], byName, survey),
    ...checks.map((check) => [afterCheck(tool, check)]),
    [...(survey.callers.get(tool) ?? [])].every(isDialogue) ? [agreed(tool)] : [],
  ]);
}
