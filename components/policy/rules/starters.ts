// The usual kinds of rule, each written out in CEL from a few blanks.
import type { Rule } from "@/lib/rules/policy/rule-settings";

export type Blank = "tool" | "arg" | "earlier" | "earlierArg" | "field" | "value" | "limit" | "words" | "question";
export type Filled = Record<Blank, string>;

export interface Starter {
  title: string;
  summary: string;
  /** Each blank's label, in order. */
  blanks: Partial<Filled>;
  optional?: Blank[];
  /** Its `arg` must be a number. */
  isNumeric?: boolean;
  /** Its `arg` may lead through a list, and then stands for every item. */
  takesLists?: boolean;
  /** The end of the rule's name. */
  name: string;
  write(filled: Filled): Omit<Rule, "name" | "tools">;
}

export const DEFAULTS: Filled = {
  tool: "",
  arg: "",
  earlier: "",
  earlierArg: "",
  field: "",
  value: "",
  limit: "",
  words: "yes, yeah, ok, okay, sure, go ahead, I confirm, I agree",
  question: "Has the customer agreed to exactly this change?",
};

export const quoted = (text: string): string => `'${JSON.stringify(text).slice(1, -1).replaceAll("'", "\\'")}'`;

const isLiteral = (text: string): boolean => /^(?:true|false|null|-?\d+(?:\.\d+)?|'.*'|".*")$/.test(text);

const member = (root: string, path: string): string => (/^(?:[.[]|$)/.test(path) ? root + path : `${root}.${path}`);

/** Applies `test` to the value at a path. At each `[]` it goes through a list, with a variable named after `item`. */
function testAt(
  root: string,
  path: string,
  macro: "all" | "exists",
  item: string,
  test: (value: string) => string,
): string {
  const [first = "", ...rest] = path.split("[]");
  if (rest.length === 0) return test(member(root, first));
  return `${member(root, first)}.${macro}(${item}, ${testAt(item, rest.join("[]"), macro, `${item}_`, test)})`;
}

const forSame = ({ arg, earlierArg }: Filled): string =>
  arg && `\n  && ${member("c.args", earlierArg || arg)} == ${member("args", arg)}`;
const succeeded = ({ earlier }: Filled): string => `c.tool == ${quoted(earlier)} && c.state == 'ok'`;
const forThis = ({ arg }: Filled): string => arg && ` for this ${arg}`;

/** A call in flight counts, so that racing calls cannot all pass. */
const SAME_TOOL = "c.tool == tool && c.state != 'failed'";

function anyOf(words: string): string {
  const each = words.split(",").flatMap((word) => word.trim().replace(/[$()*+.?[\\\]^{|}]/g, "\\$&") || []);
  return `(?:${each.join("|")})`;
}

const TOOL = { tool: "Tool" };
const SAME_THING = { arg: "For the same argument", earlierArg: "Its name in the earlier call" };

export const STARTERS: Starter[] = [
  {
    title: "Only after",
    summary: "Another tool must have succeeded first.",
    blanks: { ...TOOL, earlier: "Only after", ...SAME_THING },
    optional: ["arg", "earlierArg"],
    name: "only-after",
    write: (filled) => ({
      require: `calls.exists(c, ${succeeded(filled)}${forSame(filled)})`,
      message: `Call ${filled.earlier}${forThis(filled)} first.`,
    }),
  },
  {
    title: "Only once",
    summary: "Once in a conversation, or once for each order, say. A call that failed does not count.",
    blanks: { ...TOOL, arg: "Once for each" },
    optional: ["arg"],
    name: "only-once",
    write: (filled) => ({
      require: `!calls.exists(c, ${SAME_TOOL}${forSame(filled)})`,
      message: `This was already done${forThis(filled)}, and may be done only once.`,
    }),
  },
  {
    title: "Only while",
    summary: "A field must have a value in the latest result of another tool.",
    blanks: { ...TOOL, earlier: "In the latest result of", field: "The field", value: "Has the value", ...SAME_THING },
    optional: ["arg", "earlierArg"],
    name: "only-while",
    write(filled) {
      const { earlier, field, value } = filled;
      const holds = (seen: string) => `${seen} == ${isLiteral(value) ? value : quoted(value)}`;
      const test = testAt("seen[size(seen) - 1].output", field, "all", "item", holds);
      return {
        require: `cel.bind(seen, calls.filter(c, ${succeeded(filled)}${forSame(filled)}),\n  size(seen) > 0 && ${test})`,
        message: `This is allowed only while ${field} is ${value} in the latest result of ${earlier}${forThis(filled)}.`,
      };
    },
  },
  {
    title: "A limit",
    summary: "Above it, a person decides.",
    blanks: { ...TOOL, arg: "The argument", limit: "Is at most" },
    isNumeric: true,
    takesLists: true,
    name: "limit",
    write: ({ arg, limit }) => ({
      require: testAt("args", arg, "all", "item", (amount) => `${amount} <= ${limit}`),
      action: "hold",
      message: `${arg} is above the limit of ${limit}.`,
    }),
  },
  {
    title: "A total",
    summary: "A limit on the sum over the whole conversation, with this call.",
    blanks: { ...TOOL, arg: "The sum of the argument", limit: "Is at most" },
    isNumeric: true,
    name: "total",
    write({ arg, limit }) {
      const [own, earlier] = [member("args", arg), member("c.args", arg)];
      return {
        // A negative amount would make room for more.
        require: `${own} >= 0\n  && calls.filter(c, ${SAME_TOOL}).map(c, ${earlier}).sum() + ${own} <= ${limit}`,
        message: `${arg} must not be negative, or add up to more than ${limit} in one conversation.`,
      };
    },
  },
  {
    title: "The user has agreed",
    summary:
      "A sentence of the user's latest message begins with one of these words. What they agreed to is not checked.",
    blanks: { ...TOOL, words: "Words, with commas" },
    name: "user-agreed",
    write: ({ words }) => ({
      require: `user.matches(${quoted(`(?im)(?:^|[.!?] )[^\\pL]*${anyOf(words)}(?:[^\\pL]|$)`)})`,
      message: "Tell the user what you are about to do, and wait for their yes.",
    }),
  },
  {
    title: "From an earlier result",
    summary: "An argument must be something that another tool returned.",
    blanks: { ...TOOL, arg: "The argument", earlier: "Comes from a result of", field: "In the field" },
    takesLists: true,
    name: "known-argument",
    write(filled) {
      const { arg, earlier, field } = filled;
      const returned = (given: string) => testAt("c.output", field, "exists", "item", (seen) => `${seen} == ${given}`);
      return {
        require: testAt(
          "args",
          arg,
          "all",
          "given",
          (given) => `calls.exists(c, ${succeeded(filled)}\n  && ${returned(given)})`,
        ),
        message: `${arg} must come from a result of ${earlier}.`,
      };
    },
  },
  {
    title: "In plain words",
    summary: "A model answers a question, which costs time and money at each step. Anything but yes breaks the rule.",
    blanks: { ...TOOL, question: "Question" },
    optional: ["tool"],
    name: "asked",
    // Nobody knows how well a model answers until it has been tried.
    write: ({ question }) => ({ ask: question, action: "shadow" }),
  },
  {
    title: "My own",
    summary: "An expression in CEL, which must be true.",
    blanks: TOOL,
    optional: ["tool"],
    name: "rule",
    write: () => ({ require: "true" }),
  },
];

/** Undefined until every blank that it needs is filled. What was typed for another starter is ignored. */
export function ruleFrom(starter: Starter, typed: Filled, takenNames: unknown[] = []): Rule | undefined {
  const blanks = Object.keys(starter.blanks) as Blank[];
  const filled = { ...DEFAULTS, ...Object.fromEntries(blanks.map((blank) => [blank, typed[blank].trim()])) };
  if (blanks.some((blank) => filled[blank] === "" && !starter.optional?.includes(blank))) return undefined;
  const stem = [filled.tool.replaceAll("*", ""), starter.name].filter(Boolean).join("-");
  let name = stem;
  for (let number = 2; takenNames.includes(name); number++) name = `${stem}-${number}`;
  return { name, ...(filled.tool && { tools: [filled.tool] }), ...starter.write(filled) };
}
