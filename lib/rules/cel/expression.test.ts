import { Environment } from "@marcbachmann/cel-js";
import fc from "fast-check";
import { expect, test } from "vitest";
import { canonicalJson } from "@/lib/base/json";
import { brokenRules, brokenRulesWithin } from "../checks/broken-rules";
import { validatePolicy, validatePolicyText } from "../judging/validate-policy";
import { effectivePolicy } from "../policy/effective";
import { pastFrom, plainPast } from "../run/call-log";
import { Expression } from "./expression";
import { addPart, partsOf } from "./flat-values";
import { JsonText } from "./values";

const sent = (value) => ({ sent: canonicalJson(value) });
const call = (tool, args, output, seq = 1) => ({
  link: { seq, agent: "ada", run: "r", step: `s${seq}`, tool },
  args: args.texts ?? sent(args),
  state: "ok",
  output: output?.texts ?? sent(output),
});

/** Undefined if the rule holds. */
function explained(require, { args = {}, calls = [], user = undefined, isCut = false } = {}) {
  const document = { rules: [{ name: "r", require }] };
  expect(validatePolicy(document).faults).toBeUndefined();
  const decision = {
    tool: "refund",
    args: args.texts ?? sent(args),
    agent: { name: "ada", tags: ["shop"] },
    now: 1e12,
  };
  const judged = [effectivePolicy(document), decision] as const;
  const past = () => pastFrom({ calls, isCut, user: user && sent(user), userAt: 0 });
  const broken = brokenRules(...judged, past());
  expect(brokenRulesWithin({ cost: 100_000, parsedChars: 16_000 }, ...judged, past()) ?? broken).toEqual(broken);
  expect(brokenRules(...judged, pastFrom(plainPast(past(), [new Expression(require)])))).toEqual(broken);
  return broken[0]?.explanation;
}

const ARGS = { n: 100, half: 0.5, id: 9007199254740993n, list: [1, 2.5], text: "Yes please", constructor: 1, no: null };

test.each([
  "args.n == 100 && args.n == 100.0 && args.n <= 100 && args.n >= 100.0 && args.n != 100.5 && args.n in [1, 100]",
  "args.half < 1 && args.n * 2 + args.half == 200.5 && args.n / 8 == 12.5 && args.n % 3 == 1 && 7 / 2 == 3",
  "args.id == 9007199254740993 && args.id != 9007199254740992 && args.id - 1 == 9007199254740992",
  "args.id + args.n == 9007199254741093 && string(args.id) == '9007199254740993' && args.id != double(args.id)",
  "args.list == [1.0, 2.5] && args.list[args.constructor] == 2.5 && {100: 'a'}[args.n] == 'a'",
  "[33.33, 33.33, 33.34].sum() == 100 && sum([0.1, 0.2]) <= 0.3 && [].sum() == 0 && 100.1 - args.n == 0.1",
  "args.text.matches('(?i)^yes') && matches(args.text, 'please$') && args.text.substring(args.constructor) == 'es please'",
  "has(args.no) && args.no == null && !has(args.toString) && !('valueOf' in args) && args.text != 1",
  "tool == 'refund' && 'shop' in agent.tags && agent.name == 'ada' && user == '' && size(calls) == 0",
  "now - timestamp('2001-09-09T00:00:00Z') < duration('2h') && now.getFullYear() == 2001 && type(args.text) == string",
  "(args.missing > 1 || true) && !(args.missing > 1 && false)",
  "[1, 2].map(x, [x].map(y, y * 2)[0]) == [2, 4] && [[3], [4]].map(args, args.sum()) == [3, 4]",
  "cel.bind(x, 1, [2].all(x, x == 2) && x == 1) && args.list.exists_one(x, x > 2) && args.exists(key, key == 'n')",
])("%s", (require) => expect(explained(require, { args: ARGS })).toBeUndefined());

test.each([
  ["args.usd <= 100", "args.usd is missing."],
  ["args.text <= 100", "args.text <= 100 cannot be worked out from such values."],
  ["!has(args.broken.usd)", "args.broken is text, whose fields could not be read."],
  ["args.n", "It is neither true nor false."],
  ["args.n / 0 > 1", "It divides by zero."],
  ["!args.list.all(x, x.y)", "x.y is missing."],
])("%s cannot be worked out, and so is broken", (require, why) => {
  expect(explained(require, { args: { ...ARGS, broken: '{"usd": 500' } })?.why).toBe(why);
});

test("it agrees with the library's own evaluator", () => {
  const library = new Environment().registerVariable("args", "dyn");
  const args = { a: 1, b: 2, text: "ab", list: [1, 2, 3], none: [], map: { a: 1 }, yes: true };
  const one = (...choices) => fc.constantFrom(...choices);
  const joined = (...parts) => fc.tuple(...parts).map((texts) => `(${texts.join("")})`);
  const { test: condition } = fc.letrec((tie) => ({
    number: fc.oneof(
      { maxDepth: 2 },
      one("args.a", "args.b", "dyn(2.0)", "args.gone", "args.map.a", "args.list[1]", "args.list[5]", "args.text"),
      joined(tie("number"), one(" + ", " - ", " * "), tie("number")),
      joined(tie("test"), one(" ? "), tie("number"), one(" : "), tie("number")),
    ),
    test: fc.oneof(
      { maxDepth: 3 },
      one("true", "false", "args.yes", "has(args.map.a)", "has(args.gone)", "args.text.startsWith('a')"),
      joined(tie("number"), one(" < ", " >= ", " == ", " != "), tie("number")),
      joined(tie("test"), one(" && ", " || "), tie("test")),
      joined(one("!"), tie("test")),
      joined(
        one("args.list", "args.none"),
        one(".all", ".exists", ".exists_one"),
        one("(x, x > 1 && "),
        tie("test"),
        one(")"),
      ),
      joined(tie("number"), one(" in args.list.filter(x, "), tie("test"), one(").map(x, x + args.a)")),
    ),
  }));
  const holdsInLibrary = (source) => {
    try {
      return library.evaluate(source, { args });
    } catch {
      return false;
    }
  };
  const agrees = (source) => (explained(source, { args }) === undefined) === holdsInLibrary(source);
  fc.assert(
    fc.property(condition, (source) => agrees(source) && agrees(`!${source}`)),
    { seed: 19, numRuns: 150 },
  );
});

const DELIVERED = `calls.exists(c, c.tool == 'get_order' && c.state == 'ok'
  && c.output.id == args.order && c.output.status == 'delivered')`;
const ONCE = "!calls.exists(c, c.tool == 'refund' && c.args.order == args.order)";
const TOTAL = "calls.filter(c, c.tool == 'refund').map(c, c.args.usd).sum() + args.usd <= 100";
const CALLS = [
  call("get_order", {}, { id: "A", status: "pending" }, 1),
  call("get_order", {}, "Error: no such order", 2),
  call("get_order", {}, { id: "B", status: "delivered" }, 3),
  call("refund", { order: "B", usd: 60 }, null, 4),
];

test.each([
  [DELIVERED, "A", "c.output.status == 'delivered'", { "c.output.status": '"pending"' }, [1]],
  [DELIVERED, "C", "c.output.id == args.order", { "c.output.id": '"B"', "args.order": '"C"' }, [3]],
  [
    "calls.exists(c, c.state == 'ok' && (c.tool == 'get_order' && c.output.id == args.order || c.tool == 'find'))",
    "C",
    "c.output.id == args.order",
    { "c.output.id": '"B"', "args.order": '"C"' },
    [3],
  ],
  [
    "calls.exists(c, c.state == 'ok' && c.tool == 'find')",
    "C",
    "calls.exists(c, c.state == 'ok' && c.tool == 'find')",
    { calls: "[get_order(…), get_order(…), get_order(…), refund(…)]" },
    [],
  ],
  [ONCE, "B", ONCE, { "c.args.order": '"B"', "args.order": '"B"' }, [4]],
  [TOTAL, "A", TOTAL, { [TOTAL.split(" + ")[0]]: "60", "args.usd": "50" }, [4]],
  [
    "args.usd > 0 && ((args.usd + 1) * 2 < 9 || user != '')",
    "A",
    "(args.usd + 1) * 2 < 9 || user != ''",
    { "args.usd": "50", user: '""' },
    [],
  ],
])("%s for %s is explained", (require, order, part, values, seqs) => {
  const explanation = explained(require, { args: { order, usd: 50 }, calls: CALLS });
  expect(explanation.part).toBe(part);
  expect(Object.fromEntries(explanation.values.map(({ name, value }) => [name, value]))).toEqual(values);
  expect(explanation.calls.map(({ seq }) => seq)).toEqual(seqs);
});

test("an unknown value breaks only a rule that needs it", () => {
  const masked = { texts: { stored: { text: '{"order":"B","to":"*********"}', mask: "******" } } };
  const given = { args: { order: "A", to: "a@b.test" }, calls: [call("refund", masked, { texts: { gap: "erased" } })] };
  expect(explained(ONCE, given)).toBeUndefined();
  expect(explained("calls.exists(c, has(c.args.to))", given)).toBeUndefined();
  for (const require of [
    "calls.all(c, c.args.to != args.to)",
    "!(args.to in calls.map(c, c.args.to))",
    "calls[0].args != {'order': 'B', 'to': args.to}",
    "!calls.map(c, c.args.to).join(',').contains(args.to)",
    "size(calls.filter(c, c.args.to == args.to)) == 0",
  ])
    expect(explained(require, given), require).toMatchObject({
      unknown: "masked",
      why: expect.stringContaining("masked"),
    });
  expect(explained("calls.all(c, !has(c.output.x))", given)).toMatchObject({ unknown: "erased", calls: [{ seq: 1 }] });
});

test("looking calls up by a field finds all that a plain loop does", () => {
  const ids = ["7", 7, 7.5, 9007199254740993n, 1e30, "x".repeat(300), null, [7], undefined];
  const calls = ids.map((id) => call("get", { id }, null));
  for (const [id, loop] of ids.flatMap((id) =>
    ["c.args.id == args.id", "args.id == c.args.id"].map((loop) => [id, loop]),
  )) {
    const outcome = (require) => explained(require, { args: { id }, calls }) === undefined;
    for (const shape of ["calls.exists(c, %)", "calls.exists_one(c, has(c.args.id) && %)", "!calls.exists(c, %)"])
      expect(outcome(shape.replace("%", loop)), `${shape} ${id}`).toBe(outcome(shape.replace("%", `[${loop}][0]`)));
  }
});

test("another thread is sent only the values that can matter, and gives a value back whole", () => {
  const past = pastFrom({ calls: CALLS, isCut: false, user: sent("Yes."), userAt: 9 });
  const sentFor = (require) => plainPast(past, [new Expression(require)]);
  expect(sentFor(ONCE).calls.map(({ args }) => args !== undefined)).toEqual([false, false, false, true]);
  expect([sentFor(ONCE).user, sentFor("user != ''").user]).toEqual([undefined, sent("Yes.")]);
  expect(sentFor(`${ONCE} && calls[0].args == {}`).calls.every(({ args }) => args)).toBe(true);

  const whole = new JsonText('{"a": [1, {"to": "******"}, [], null], "id": 9007199254740993}', "******").parse();
  const made = [];
  for (const part of structuredClone(partsOf(whole))) addPart(made, part);
  expect(made[0]).toStrictEqual(whole);
});

test("past the bound on calls, only what the latest settle is known", () => {
  const given = { args: { order: "B", usd: 1 }, calls: CALLS, isCut: true };
  expect(explained(DELIVERED, given)).toBeUndefined();
  expect(explained(ONCE, given)).toMatchObject({ unknown: undefined, calls: [{ seq: 4 }] });
  for (const require of [ONCE, TOTAL, "size(calls) < 9"])
    expect(explained(require, { ...given, args: { order: "A", usd: 1 } })?.unknown).toBe("beyondBound");
});

test("a rule sees what was sent, and its finding quotes only what was stored", () => {
  const args = { texts: { sent: '{"to":["a@b.test"]}', stored: { text: '{"to":["********"]}', mask: "******" } } };
  expect(explained("args.to[0] == 'a@b.test'", { args })).toBeUndefined();
  const explanation = explained("args.to.all(to, to.lowerAscii() == 'x' || size(to) < 3)", { args });
  expect(explanation.unknown).toBeUndefined();
  expect(explanation.values.map(({ value }) => value)).toEqual(["[masked]", "[masked]"]);
});

test("no expression outlasts the cost limit", () => {
  const args = { list: Array.from({ length: 3000 }, (_, n) => n), text: "1".repeat(50_000) };
  const doubled = Array.from({ length: 40 }).reduce((inner) => `cel.bind(t, t + t, ${inner})`, "t != ''");
  for (const require of [
    "args.list.all(a, args.list.all(b, args.list.all(c, true))) || true",
    `cel.bind(t, args.text, ${doubled})`,
    "duration(args.text) > duration('1s')",
    "args.list.all(n, !args.text.contains('x'))",
  ])
    expect(explained(require, { args })?.why, require).toContain("cost");
  expect(explained("!(args.text + '!').matches('^(1+)+$')", { args })).toBeUndefined();
});

test.each([
  [
    "rules:\n  - name: a\n    require: >\n      true\n        && call.size() > 0\n",
    5,
    12,
    '"call" is not a variable. Did you mean "calls"?',
  ],
  ['rules:\n  - { name: a, require: "args.a == \\"x\\" && args.b <<" }', 2, 53, "not valid CEL"],
  ['{"rules": [{"name": "a", "require": "true &&\\n calls[0].outptu"}]}', 1, 57, '"outptu" is not a field'],
  ["rules:\n  - name: a\n    require: user.matches('(?=a)')", 3, 27, "not RE2"],
  ["rules:\n  - name: a\n    require: size(calls)", 3, 14, "must be true or false"],
])("%j is refused at its place", (text, line, column, message) => {
  expect(validatePolicyText(text).faults).toEqual([
    { path: "rules[0].require", line, column, offset: expect.any(Number), message: expect.stringContaining(message) },
  ]);
});

test("a rule's tool with a stray space is refused, since it would never match", () => {
  const { faults } = validatePolicy({ rules: [{ name: "a", tools: [" refund"], require: "false" }] });
  expect(faults).toMatchObject([{ path: "rules[0].tools[0]", message: expect.stringContaining("space") }]);
});

test("a policy that has no text is told the place within the expression", () => {
  const { faults } = validatePolicy({ rules: [{ name: "a", require: "true &&\n  usr == ''" }] });
  expect(faults?.[0].message).toContain("line 2, column 3");
});
