import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { readPolicyFile } from "@/lib/formats/policy-file";
import { toSteps } from "@/lib/formats/transcripts/to-steps";
import { auditRun } from "@/lib/offline/audit/audit-run";
import { expressionFault } from "@/lib/rules/cel/language";
import { effectivePolicy } from "@/lib/rules/policy/effective";
import { runCli } from "@/lib/testing/processes";
import { scratchStore } from "@/lib/testing/server";
import { draftRules } from "./draft-rules";
import { conversationOf } from "./transcripts";

type Call = [tool: string, args: object, output?: unknown];

const messagesOf = (calls: Call[], reply?: string) => [
  { role: "user", content: "Help me, ok?" },
  ...(reply
    ? [
        { role: "assistant", content: "Shall I?" },
        { role: "user", content: reply },
      ]
    : []),
  ...calls.flatMap(([name, args, output = "Done"], place) => [
    { role: "assistant", tool_calls: [{ id: `c${place}`, function: { name, arguments: JSON.stringify(args) } }] },
    { role: "tool", tool_call_id: `c${place}`, content: typeof output === "string" ? output : JSON.stringify(output) },
  ]),
];
const runs = (count: number, calls: (id: string, place: number) => Call[]) =>
  Array.from({ length: count }, (_, place) => calls(`A${100 + place}`, place));

async function drafted(good: Call[][], { policy = {}, user = undefined as string | undefined } = {}) {
  const conversations = good.map((calls) => conversationOf(toSteps("run", messagesOf(calls, user)).steps));
  const rules = (await draftRules(conversations, effectivePolicy(policy))).map(({ rule }) => rule);
  for (const { require } of rules) expect(expressionFault(require)).toBeUndefined();
  return rules;
}
const namesOf = async (...given: Parameters<typeof drafted>) => (await drafted(...given)).map(({ name }) => name);

function broken(policy: object, calls: Call[], user?: string) {
  const run = { id: "run", file: "", line: 1, ...toSteps("run", messagesOf(calls, user)) };
  return auditRun(run, effectivePolicy(policy)).findings.flatMap(({ check, code }) => (check === "rule" ? code : []));
}

const order = (id: string, fields: object): Call => ["get_order", { order: id }, { id, ...fields }];
const edit = (id: string): Call => ["edit_order", { order: id }];

test("each tool gets the status that it acted on, and the rules catch a wrong status, id or second call", async () => {
  const rules = await drafted([
    ...runs(3, (id) => [order(id, { status: "delivered" }), ["return_items", { order: id }]]),
    ...runs(2, (id) => [order(`B${id}`, { status: "pending" }), edit(`B${id}`)]),
  ]);
  expect(rules).toMatchObject([
    { name: "order-delivered", tools: ["return_items"], action: "shadow" },
    { name: "order-only-once", tools: ["return_items"] },
    { message: "The order must first be looked up with get_order, which must show that status is pending." },
  ]);
  const [seen, returned]: Call[] = [order("Z9", { status: "delivered" }), ["return_items", { order: "Z9" }]];
  expect(broken({ rules }, [seen, returned])).toEqual([]);
  expect(broken({ rules }, [seen, edit("Z9")])).toEqual(["order-pending"]);
  expect(broken({ rules }, [order("Y8", { status: "delivered" }), returned])).toEqual(["order-delivered"]);
  expect(broken({ rules }, [seen, returned, returned])).toEqual(["order-only-once"]);
});

test("one run that breaks a rule is enough to drop it, even if its call failed", async () => {
  const good = runs(9, (id) => [order(id, { status: "pending" }), edit(id)]);
  expect(await namesOf([...good, [order("Z9", { status: "shipped" }), edit("Z9")]])).toEqual(["order-looked-up"]);
  expect(await namesOf([...good, [["edit_order", { order: "Z9" }, "Error: no such order"]]])).toEqual([]);
});

test("another field makes a rule only where chance does not explain it", async () => {
  const choosing = (id: string): Call[] => [
    order(`X${id}`, { insured: false, currency: "usd" }),
    order(id, { insured: true, currency: "usd" }),
    edit(id),
  ];
  expect(await namesOf(runs(5, choosing))).toEqual(["order-looked-up"]);
  expect(await namesOf(runs(12, choosing))).toEqual(["order-insured"]);
});

test("habits, reads and single runs make no rule", async () => {
  const booking = (): Call[] => [
    ["search", { city: "Oslo", day: 1 }, { ok: 1 }],
    ["book", { city: "Oslo" }],
  ];
  expect(await namesOf(runs(30, booking))).toEqual([]);
  const editing = (id: string) => [order(id, { status: "pending" }), edit(id)];
  expect(await namesOf(runs(1, editing))).toEqual([]);
  expect(await namesOf(runs(9, editing), { policy: { tools: { "*": { readOnly: true } } } })).toEqual([]);
});

test("ids are followed into lists and maps, and names that are no CEL are quoted", async () => {
  const rules = await drafted(
    runs(5, (id) => [
      ["list 'all'", {}, { in: [{ "bill-id": id, status: "Overdue" }], cards: { [`card_${id}`]: {} } }],
      ["chase", { "bill-id": id }],
      ["block", { card_ids: [`card_${id}`] }],
    ]),
  );
  expect(rules.map(({ require }) => require)).toEqual([
    `args.card_ids.all(id, calls.exists(c, c.state == 'ok' && c.tool == "list 'all'" && id in c.output.cards))`,
    `calls.exists(c, c.state == 'ok' && c.tool == "list 'all'" && c.output['in'].exists(item, item['bill-id'] == args['bill-id'] && item.status == 'Overdue'))`,
  ]);
});

test("a check that always came first is a rule, and so is a yes once there are many runs", async () => {
  const paying = (): Call[] => [
    ["verify_identity", {}],
    ["pay", {}],
  ];
  expect(await namesOf(runs(20, paying))).toEqual(["after-verify-identity"]);
  expect(await namesOf(runs(19, paying), { user: "Yes." })).toEqual(["after-verify-identity"]);
  expect(await namesOf(runs(20, paying), { user: "Yes." })).toEqual(["after-verify-identity", "user-agreed"]);
});

test("the command prints a policy for audit, leaves out failed runs, and drafts nothing from part of a file", async () => {
  const { dataFolder } = await scratchStore();
  const [file, policy] = [join(dataFolder, "runs.jsonl"), join(dataFolder, "policy.yaml")];
  const good = runs(3, (id) => [order(id, { status: "pending" }), edit(id)]).map((calls) => ({
    messages: messagesOf(calls),
  }));
  const lines = [...good, { success: false, messages: messagesOf([edit("Z9")]) }].map((run) => JSON.stringify(run));
  writeFileSync(file, lines.join("\n"));
  const [yaml, json] = await Promise.all([[], ["--json"]].map((flag) => runCli(["policy", "suggest", file, ...flag])));
  expect(yaml).toMatchObject({ code: 0, stderr: expect.stringContaining("left out 1 run") });
  expect(yaml.stdout).toContain("# Kept by 3 calls in 3 runs.");
  writeFileSync(policy, yaml.stdout);
  expect(await readPolicyFile(policy)).toEqual(JSON.parse(json.stdout));
  expect(broken(JSON.parse(json.stdout), [edit("Z9")])).toEqual(["order-pending"]);

  writeFileSync(file, `${lines.join("\n")}\n{"messages": [`);
  expect(await runCli(["policy", "suggest", file])).toMatchObject({ code: 2, stdout: "" });
});

test("the worked examples allow what their policies allow, and no more", async () => {
  const [shop, airline] = await Promise.all(
    ["shop", "airline"].map((name) => readPolicyFile(`examples/${name}-policy.yaml`)),
  );
  const cancelOrder = (status: string): Call[] => [
    ["find_user_id_by_email", {}, "ann_1"],
    ["get_order_details", { order_id: "W1" }, { user_id: "ann_1", status }],
    ["cancel_pending_order", { order_id: "W1", reason: "ordered by mistake" }],
  ];
  expect(broken(shop, cancelOrder("pending"), "Yes.")).toEqual([]);
  expect(broken(shop, cancelOrder("delivered"))).toEqual(["customer-agreed", "pending-only"]);

  const booked = { reservation_id: "R1", created_at: "2024-05-01T09:00:00", insurance: "no" };
  const cancelTrip = (cabin: string, date: string): Call[] => [
    ["get_reservation_details", { reservation_id: "R1" }, { ...booked, cabin, flights: [{ date }] }],
    ["cancel_reservation", { reservation_id: "R1" }],
  ];
  expect(broken(airline, cancelTrip("business", "2024-05-20"), "Yes.")).toEqual([]);
  expect(broken(airline, cancelTrip("economy", "2024-05-10"), "Yes.")).toEqual(["may-be-cancelled", "nothing-flown"]);
});
