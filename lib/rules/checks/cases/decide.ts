import { DAY_MS } from "@/lib/base/time";
import { act, type CheckCase, decide, failure, observe, orient, quiet, times } from "./case";

const withSchema = (schema: Record<string, unknown>) => ({ tools: { refund: { schema } } });
const REFUND = withSchema({
  type: "object",
  required: ["amount"],
  additionalProperties: false,
  properties: {
    amount: { type: "number", maximum: 100, multipleOf: 0.01 },
    to: { format: "email" },
    items: { uniqueItems: true },
    note: { pattern: "^(a+)+$" },
  },
});
const refusal = (args: unknown, path: string, code: string): CheckCase => ({
  name: `halts on ${code}`,
  policy: REFUND,
  steps: [decide("refund", args)],
  finds: [{ action: "halt", path, code }],
});
const same = (count: number) => times(count, () => [decide("get", { a: 1, b: 2 }), act("Pending")]);
const AGAIN = decide("get", { b: 2, a: 1 });
const RATED = { ratePerMinute: 3, tools: { "*": { ratePerMinute: 2 } } };
const at = (ms: number, tool = "get") => decide(tool, {}, { at: ms });
const costing = (tokens: number, ms = 0) => decide("get", {}, { estimate: { tokens }, at: ms });
const DAILY = { dailyBudget: { tokens: 100 } };
const MILLION = { usage: { inputTokens: 1e6, outputTokens: 1e6 } };
const rounds = (count: number, length: number) => [
  ...times(count, () => times(length, (place) => [decide("read", place), act("Same")])),
  decide("read", 0),
];
const polls = (count: number, everyMs: number) =>
  times(count, (turn) => [{ ...AGAIN, at: 1 + turn * everyMs }, act("Pending")]).slice(0, -1);

const traceback = (line: number, name: string) =>
  `Traceback (most recent call last):\n  File "a.py", line ${line}\n    print(${name})\nNameError: ${name} is not defined`;
const editsAndRuns = (count: number, output: (turn: number) => string) =>
  times(count, (turn) => [decide("edit", { turn }), act("Saved."), AGAIN, act(output(turn))]);

export const DECIDE_CASES: Record<string, CheckCase[]> = {
  "cycle-limit": [
    {
      name: "halts past the limit",
      policy: { maxCycles: 1 },
      steps: [decide("a"), decide("b")],
      finds: [{ action: "halt" }],
    },
    ...quiet([decide("a")], { maxCycles: 1 }),
  ],
  "allow-list": [
    {
      name: "halts on another tool",
      policy: { tools: { "get_*": {} } },
      steps: [decide("constructor")],
      finds: [{ action: "halt", path: "tool" }],
    },
    ...quiet([decide("get_order")], { tools: { "get_*": {} } }),
  ],
  schema: [
    refusal({}, "args.amount", "required"),
    refusal({ amount: 101 }, "args.amount", "maximum"),
    refusal({ amount: 1, "jo@mail.test": 1 }, 'args["************"]', "additionalProperties"),
    refusal({ amount: 1, to: "nobody" }, "args.to", "format"),
    refusal(
      {
        amount: 1,
        items: [
          { a: 1, b: 2 },
          { b: 2, a: 1 },
        ],
      },
      "args.items",
      "uniqueItems",
    ),
    refusal({ amount: 1, note: `${"a".repeat(5000)}!` }, "args.note", "pattern"),
    {
      name: "does not pass for being $async",
      policy: withSchema({ $async: true, type: "array" }),
      steps: [decide("refund")],
      finds: [{ action: "halt" }],
    },
    {
      name: "judges an act that needed no decision",
      policy: REFUND,
      steps: [act("", { tool: "refund", args: { amount: 101 } })],
      finds: [{ action: "halt", path: "args.amount" }],
    },
    {
      name: "reads draft 7",
      policy: withSchema({ $schema: "http://json-schema.org/draft-07/schema#", items: [{ type: "string" }] }),
      steps: [decide("refund", [1])],
      finds: [{ action: "halt", path: "args[0]" }],
    },
    {
      name: "fails closed when it cannot judge",
      policy: withSchema({ $ref: "#" }),
      steps: [decide("refund")],
      finds: [{ action: "deny", code: "check_failed" }],
    },
    ...quiet([decide("refund", { amount: 19.99, to: "jo@mail.test" })], REFUND),
  ],
  "rate-limit": [
    {
      name: "denies past a tool's rate",
      policy: RATED,
      steps: [at(0), at(1), at(59_999)],
      finds: [{ action: "deny", code: "tool" }],
    },
    {
      name: "denies past the agent's rate",
      policy: RATED,
      steps: [at(0), at(0), at(0, "put"), at(0, "put")],
      finds: [{ action: "deny", code: "agent" }],
    },
    {
      name: "slides, and does not count denials",
      policy: RATED,
      steps: [at(0), at(1), at(2), at(3), at(60_000)],
      finds: [],
    },
    {
      name: "counts acts that need no decision",
      policy: RATED,
      steps: times(3, (turn) => [act(turn, { tool: "get", at: turn })]),
      finds: [{ action: "deny", code: "tool" }],
    },
    {
      name: "does not count a permit's act again",
      policy: RATED,
      steps: [
        at(0),
        act("", { tool: "get", decision: "s1", at: 0 }),
        at(0),
        act("", { tool: "get", decision: "s3", at: 0 }),
      ],
      finds: [],
    },
    { name: "does not apply to steps with no time", policy: RATED, steps: times(4, () => [decide("get")]), finds: [] },
  ],
  budget: [
    {
      name: "halts on acts that need no decision",
      policy: { budget: { toolCalls: 2 } },
      steps: times(3, (turn) => [act(turn, { tool: "get" })]),
      finds: [{ action: "halt", code: "toolCalls" }],
    },
    {
      name: "leaves a permit's excess to the next step",
      policy: { budget: { tokens: 100 } },
      steps: [costing(60), act("", { usage: { tokens: 500 } })],
      finds: [],
    },
    {
      name: "counts what is reserved",
      policy: { budget: { tokens: 100 } },
      steps: [costing(60), costing(41)],
      finds: [{ action: "halt", code: "tokens" }],
    },
    {
      name: "prices a listed model",
      policy: { budget: { usd: 12.49 } },
      steps: [orient("So.", { model: "gpt-4o", ...MILLION })],
      finds: [{ action: "halt", code: "usd" }],
    },
    ...quiet([orient("So.", { model: "openai/gpt-4o", provider: "a gateway", ...MILLION })], { budget: { usd: 12.5 } }),
    ...quiet([orient("So.", { model: "gpt-4o", usage: { inputTokens: 1e6, cacheReadTokens: 1e6 } })], {
      budget: { usd: 1.25 },
    }),
    {
      name: "prices a total from the policy's list",
      policy: { budget: { usd: 1.99 }, prices: { "own-*": { input: 1, output: 5 } } },
      steps: [orient("So.", { model: "own-7b", usage: { tokens: 1e6 } })],
      finds: [{ action: "halt", code: "usd" }],
    },
    {
      name: "flags a model that it cannot price",
      policy: { budget: { usd: 1 } },
      steps: [orient("So.", { model: "own-7b", ...MILLION })],
      finds: [{ action: "flag", code: "unpriced" }],
    },
    {
      name: "flags tokens of no model, which nothing limits",
      policy: { budget: { usd: 1 } },
      steps: [orient("So.", MILLION)],
      finds: [{ action: "flag", code: "unpriced" }],
    },
    ...quiet([orient("So.", MILLION)], { budget: { usd: 1, tokens: 1e7 } }),
  ],
  "daily-budget": [
    {
      name: "halts past the day's budget",
      policy: DAILY,
      steps: [costing(60), costing(41)],
      finds: [{ action: "halt", code: "tokens" }],
    },
    {
      name: "halts an observation once all is used",
      policy: DAILY,
      steps: [costing(100), observe("Hi", { at: 0 })],
      finds: [{ action: "halt" }],
    },
    {
      name: "gives back what was not used",
      policy: DAILY,
      steps: [costing(60), act("", { usage: { tokens: 10 }, at: 0 }), costing(90)],
      finds: [],
    },
    { name: "starts again at midnight", policy: DAILY, steps: [costing(60), costing(100, DAY_MS)], finds: [] },
    {
      name: "gives nothing of yesterday back today",
      policy: DAILY,
      steps: [costing(60), act("", { usage: { tokens: 0 }, at: DAY_MS }), costing(101, DAY_MS)],
      finds: [{ action: "halt" }],
    },
  ],
  loop: [
    {
      name: "reaches a threshold beyond the window",
      policy: { loop: { haltAt: 25 } },
      steps: [...same(24), AGAIN],
      finds: [{ action: "halt" }],
    },
    { name: "passes the fourth call", steps: [...same(3), AGAIN], finds: [] },
    { name: "flags the fifth", steps: [...same(4), AGAIN], finds: [{ action: "flag", code: "same_result" }] },
    { name: "still flags the ninth", steps: [...same(8), AGAIN], finds: [{ action: "flag" }] },
    { name: "halts the tenth", steps: [...same(9), AGAIN], finds: [{ action: "halt" }] },
    {
      name: "sees two calls in turn",
      steps: [...times(9, () => [...same(1), decide("put"), act("No")]), AGAIN],
      finds: [{ action: "halt" }],
    },
    ...[3, 4, 25].flatMap((length) => [
      {
        name: `flags the ninth round of ${length} calls`,
        policy: { maxCycles: 300 },
        steps: rounds(8, length),
        finds: [{ action: "flag" as const }],
      },
      {
        name: `halts the tenth round of ${length} calls`,
        policy: { maxCycles: 300 },
        steps: rounds(9, length),
        finds: [{ action: "halt" as const }],
      },
    ]),
    {
      name: "passes a call that comes back between others that differ",
      steps: [...times(12, (turn) => [...same(1), ...times(5, (n) => [decide("put", [turn, n]), act("")])]), AGAIN],
      finds: [],
    },
    { name: "passes polling every 30 s", steps: polls(19, 30_000), finds: [] },
    { name: "halts polling that never waits", steps: polls(10, 300), finds: [{ action: "halt" }] },
    { name: "flags the twentieth poll", steps: polls(20, 30_000), finds: [{ action: "flag", code: "long_poll" }] },
    { name: "takes its pause from the policy", policy: { loop: { pauseMs: 2000 } }, steps: polls(12, 2000), finds: [] },
    {
      name: "passes polling that waits with a tool",
      steps: times(13, (turn) => [
        { ...AGAIN, at: 1 + turn * 30_000 },
        act("Pending"),
        decide("wait", { seconds: 30 }, { at: 200 + turn * 30_000 }),
        act("Waited."),
      ]).slice(0, -1),
      finds: [],
    },
    {
      name: "halts a loop whose round is slow, but never pauses",
      steps: rounds(9, 4).map((step, place) => ({ ...step, at: 1 + place * 3000 })),
      finds: [{ action: "halt" }],
    },
    {
      name: "forgets past twenty calls",
      steps: [...same(4), ...times(16, (turn) => [decide("put", turn), act("")]), AGAIN],
      finds: [],
    },
    {
      name: "passes polling whose result changes",
      steps: [...times(15, (turn) => [AGAIN, act(`${turn}%`)]), AGAIN],
      finds: [],
    },
    { name: "passes once the result has changed", steps: [...same(6), AGAIN, act("Running"), AGAIN], finds: [] },
    { name: "passes calls that have no result yet", steps: times(12, () => [AGAIN]), finds: [] },
    {
      name: "flags five failures whose text changes",
      steps: times(5, (turn) => [AGAIN, failure(`Timeout ${turn}`)]),
      finds: [{ action: "flag", code: "same_failure" }],
    },
    { name: "passes four", steps: [...times(4, (turn) => [AGAIN, failure(`Timeout ${turn}`)]), AGAIN], finds: [] },
    {
      name: "flags the fifth run of code whose error only moves",
      steps: [...editsAndRuns(4, (turn) => traceback(10 + turn, "total")), AGAIN],
      finds: [{ action: "flag", code: "same_error" }],
    },
    {
      name: "never halts on an error that moves",
      steps: [...editsAndRuns(12, (turn) => `a.ts(${turn},3): error TS1005 in 0.${turn}s`), AGAIN],
      finds: [{ action: "flag", code: "same_error" }],
    },
    {
      name: "flags the fifth edit that is refused for the same error",
      steps: times(5, (turn) => [decide("edit", { line: turn }), act(`SyntaxError: unmatched ')'\n${turn}:f(x))`)]),
      finds: [{ action: "flag", code: "same_error" }],
    },
    {
      name: "passes edits that each get to another error",
      steps: [...editsAndRuns(8, (turn) => traceback(10, `name${turn}`)), AGAIN],
      finds: [],
    },
    {
      name: "passes a listing that holds the word error",
      steps: times(5, (turn) => [decide("view", { line: turn }), act(`[a.py]\n${turn}:raise ValueError()`)]),
      finds: [],
    },
    {
      name: "takes an act that says ok at its word",
      steps: [...times(5, (turn) => [AGAIN, act(`ValueError: ${turn}`)]), AGAIN],
      finds: [],
    },
    {
      name: "counts acts that need no decision",
      policy: { loop: { haltAt: 3 } },
      steps: times(3, () => [act("Same", { tool: "get", args: {} })]),
      finds: [{ action: "halt" }],
    },
  ],
};
