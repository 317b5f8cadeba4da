// How the model proxy reads each protocol: which calls need a permit, what is refused, and what a reply costs.
import { setTimeout as sleep } from "node:timers/promises";
import { describe, expect, onTestFinished, test } from "vitest";
import { testServer } from "@/lib/testing/server";
import { PROXIED } from "@/lib/testing/ways-in/assemble";
import { frameOf, PROVIDER_KEY, startUpstream, wholeOf } from "@/lib/testing/ways-in/upstream";
import { WIRES } from "@/lib/testing/ways-in/wire";

const CARD = "4111 1111 1111 1111";
const only = (...tools) => ({
  tools: Object.fromEntries(tools.map((tool) => [tool, {}])),
  checks: { "allow-list": "deny" },
});
const user = (content) => ({ role: "user", content });

/** A write for each frame, so that the proxy decides on one before it has the next. */
const trickle = (frames) => async (to) => {
  to.writeHead(200, { "content-type": "text/event-stream" });
  for (const frame of frames) await sleep(1, to.write(frameOf(frame)));
  to.end();
};

async function setUp(policy?) {
  const server = await testServer();
  const upstream = await startUpstream();
  onTestFinished(upstream.close);
  await upstream.attach(server.admin);
  const agent = await server.admin.addAgent("billing", policy);
  let [asked, read] = [0, 0];

  /** A list is streamed. Resolves with what the client got, and the steps that the request made. */
  async function ask(protocol, answer, history = [user(`Task ${++asked}`)], more = {}) {
    const { path, assemble } = PROXIED[protocol];
    const stream = Array.isArray(answer);
    upstream.script.push(typeof answer === "function" ? answer : stream ? trickle(answer) : wholeOf(answer));
    const response = await fetch(server.url + path, {
      method: "POST",
      headers: { authorization: `Bearer ${agent.key}` },
      body: JSON.stringify({ [protocol === "responses" ? "input" : "messages"]: history, stream, ...more }),
    });
    const text = await response.text();
    upstream.script.length = 0;
    const entries = (await server.entries("step")).slice(read);
    read += entries.length;
    const steps = entries.map(({ leaf, content }) => ({ ...leaf, ...content.step }));
    // A client that asked for a whole reply cannot read a stream.
    const isReadable = response.ok && (stream || !text.startsWith("event:"));
    const views = isReadable ? await assemble(text, stream) : [[]];
    const at = (wanted) => steps.filter(({ stage }) => stage === wanted);
    const usage = steps.find((step) => step.usage)?.usage;
    return {
      status: response.status,
      text,
      steps,
      at,
      usage,
      views,
      calls: views[0],
      decided: at("decide").map(({ tool }) => tool),
    };
  }
  return { ...server, agent, upstream, ask, openPermits: () => server.core.db.permit.count() };
}

const chunk = (delta, finish_reason = null, index = 0) => ({ id: "c", choices: [{ index, delta, finish_reason }] });
const fragment = (fields, name, args) =>
  chunk({ role: "assistant", tool_calls: [{ ...fields, type: "function", function: { name, arguments: args } }] });
const chatEnd = [chunk({}, "tool_calls"), "[DONE]"];
const chatReply = (message, more = {}) => ({ choices: [{ message: { role: "assistant", ...message } }], ...more });

const functionCall = (name, args = "{}", more = {}) => ({
  type: "function_call",
  call_id: "c",
  name,
  arguments: args,
  ...more,
});
const response = (output, more = {}) => ({ id: "resp", object: "response", output, ...more });
const created = { type: "response.created", response: response([]) };
const completed = (output) => ({ type: "response.completed", response: response(output) });
const itemEvent = (stage, item, output_index = 0) => ({ type: `response.output_item.${stage}`, output_index, item });
const streamedItems = (output) => [
  created,
  ...output.flatMap((item, at) => [itemEvent("added", item, at), itemEvent("done", item, at)]),
  completed(output),
];

const toolUse = (name, more = {}) => ({ type: "tool_use", id: "t", name, input: {}, ...more });
const message = (content, more = {}) => ({ type: "message", role: "assistant", content, ...more });
const begun = { type: "message_start", message: message([], { usage: { input_tokens: 5, output_tokens: 1 } }) };
const start = (index, content_block) => ({ type: "content_block_start", index, content_block });
const extend = (index, delta) => ({ type: "content_block_delta", index, delta });
const json = (index, partial_json) => extend(index, { type: "input_json_delta", partial_json });
const stop = (index, more = {}) => ({ type: "content_block_stop", index, ...more });
const ended = { type: "message_stop" };

describe("the fragments of Chat Completions calls", () => {
  const sameIndex = [
    fragment({ index: 0, id: "call_a" }, "delete_file", '{"path":"notes.txt"}'),
    fragment({ index: 0, id: "call_b" }, "read_file", '{"path":"todo.txt"}'),
    ...chatEnd,
  ];
  const both = [
    { tool: "delete_file", args: { path: "notes.txt" } },
    { tool: "read_file", args: { path: "todo.txt" } },
  ];

  test("two ids at one index are two calls: refused, held, or both delivered", async () => {
    const { ask, admin, core } = await setUp(only("read_file"));
    const refused = await ask("chat", sameIndex);
    expect([refused.decided, refused.views]).toEqual([["delete_file"], [[], [], []]]);

    await admin.ok("PUT", "/v1/agents/billing/policy", {
      tools: { read_file: {}, delete_file: { approval: "person" } },
    });
    const asking = ask("chat", sameIndex);
    const held = () => core.db.review.findFirst({ where: { kind: "hold" } });
    await expect.poll(held).not.toBeNull();
    await admin.ok("POST", `/v1/reviews/${(await held()).id}/decision`, { decision: "approve" });
    expect((await asking).views).toEqual([both, both, both]);
  });

  test("are joined as their server meant them, and every client reads the same", async () => {
    const { ask } = await setUp();
    const [open, close] = ['{"path":', '"notes.txt"}'];
    const second = '{"path":"todo.txt"}';
    const call = { index: 0, id: "a" };
    for (const [frames, calls] of [
      [[fragment(call, "delete_file", open), fragment(call, "delete_file", close)], [both[0]]],
      [[fragment(call, "delete_file", open), fragment({ index: 1, id: "a" }, undefined, close)], [both[0]]],
      [[fragment(call, "delete_file", open), fragment({ index: 0, id: "b" }, undefined, close)], [both[0]]],
      [
        [
          fragment({ id: "a" }, "delete_file", open),
          fragment({}, undefined, close),
          fragment({ id: "b" }, "read_file", second),
        ],
        both,
      ],
      [[fragment({}, "delete_file", open + close), fragment({}, "read_file", second)], both],
      [
        [
          fragment(call, "delete_file", open),
          fragment({ index: 0, id: "b" }, "read_file", second),
          fragment(call, undefined, close),
        ],
        both,
      ],
    ]) {
      const { views, at } = await ask("chat", [...frames, ...chatEnd]);
      expect([...views, at("decide")]).toMatchObject([calls, calls, calls, calls]);
    }
  });

  test("a legacy call, and a call in any choice, needs a permit", async () => {
    const { ask } = await setUp(only("read"));
    const legacy = (name) => [
      chunk({ role: "assistant", function_call: { name, arguments: '{"a"' } }),
      chunk({ function_call: { arguments: ":1}" } }),
      ...chatEnd,
    ];
    expect((await ask("chat", legacy("read"))).calls).toEqual([{ tool: "read", args: { a: 1 } }]);
    const later = chunk({ tool_calls: [{ index: 0, id: "b", function: { name: "purge" } }] }, "tool_calls", 1);
    for (const answer of [legacy("purge"), [fragment({ index: 0, id: "a" }, "read", "{}"), chatEnd[0], later]]) {
      const { decided, views } = await ask("chat", answer);
      expect([decided.at(-1), views.flat()]).toEqual(["purge", []]);
    }
  });
});

describe("what a client might run, and the proxy does not understand, is refused", () => {
  const read = functionCall("read", '{"path":"a"}');
  const other = functionCall("read", '{"path":"b"}');
  const opened = itemEvent("added", { ...read, arguments: "" });
  const spelled = (stage, fields) => ({
    type: `response.function_call_arguments.${stage}`,
    output_index: 0,
    ...fields,
  });
  const purge = { id: "p", type: "function", function: { name: "purge", arguments: "{}" } };
  const shell = (commands) => ({ type: "shell_call", call_id: "s", action: { commands } });

  test.each([
    ["an unknown item", "responses", response([{ type: "novel_action", id: "n", command: "purge" }]), /novel_action/],
    [
      "an unknown call",
      "responses",
      streamedItems([{ type: "novel_call", call_id: "n", script: "purge" }]),
      /novel_call/,
    ],
    [
      "an unknown event",
      "responses",
      [created, { type: "response.novel.delta", delta: "purge" }, completed([])],
      /novel/,
    ],
    [
      "a repeat that differs",
      "responses",
      [created, itemEvent("added", read), itemEvent("done", read), completed([other])],
      /differs/,
    ],
    [
      "pieces that differ",
      "responses",
      [created, opened, spelled("delta", { delta: other.arguments }), itemEvent("done", read), completed([read])],
      /differs/,
    ],
    [
      "whole arguments that differ",
      "responses",
      [created, opened, spelled("done", { arguments: other.arguments }), itemEvent("done", read), completed([read])],
      /differs/,
    ],
    [
      "a call that opens as another",
      "responses",
      [created, itemEvent("added", functionCall("purge")), itemEvent("done", read), completed([read])],
      /differs/,
    ],
    [
      "a call that is done twice",
      "responses",
      [created, opened, itemEvent("done", read), itemEvent("done", read), completed([read])],
      /differs/,
    ],
    [
      "a command that differs",
      "responses",
      [
        created,
        itemEvent("added", shell([])),
        { type: "response.shell_call_command.done", output_index: 0, command_index: 0, command: "purge" },
        itemEvent("done", shell(["ls"])),
        completed([shell(["ls"])]),
      ],
      /differs/,
    ],
    [
      "a call before the end",
      "responses",
      [{ ...created, response: response([functionCall("purge")]) }, completed([])],
      /not ended/,
    ],
    ["an unknown block", "messages", message([{ type: "novel_use", name: "purge" }]), /novel_use/],
    [
      "an unknown streamed block",
      "messages",
      [begun, start(0, { type: "novel_use", name: "purge" }), stop(0), ended],
      /novel_use/,
    ],
    [
      "an unknown delta",
      "messages",
      [begun, start(0, toolUse("read")), extend(0, { type: "name_delta", name: "purge" }), ended],
      /name_delta/,
    ],
    [
      "two blocks at one index",
      "messages",
      [begun, start(0, toolUse("purge")), start(0, toolUse("read")), ended],
      /out of order/,
    ],
    [
      "input after its block",
      "messages",
      [begun, start(0, toolUse("read")), stop(0), json(0, '{"a":1}'), ended],
      /out of order/,
    ],
    [
      "input that the client would complete",
      "messages",
      [begun, start(0, toolUse("read")), json(0, '{"a":1,"dry":tr'), stop(0), ended],
      /not whole JSON/,
    ],
    [
      "input that is given twice",
      "messages",
      [begun, start(0, toolUse("read", { input: { a: 1 } })), json(0, ""), stop(0), ended],
      /differs/,
    ],
    ["an unknown kind of call", "chat", chatReply({ tool_calls: [{ ...purge, type: "novel" }] }), /novel/],
    ["a call among the content", "chat", chatReply({ content: [toolUse("purge")] }), /tool_use/],
    [
      "a name that changes",
      "chat",
      [fragment({ index: 0, id: "a" }, "purge", "{"), fragment({ index: 0 }, "read", "}"), ...chatEnd],
      /two tools/,
    ],
    [
      "a message beside a delta",
      "chat",
      [{ choices: [{ index: 0, delta: {}, message: { tool_calls: [purge] } }] }, ...chatEnd],
      /differs/,
    ],
    [
      "a repeated key",
      "chat",
      `{"choices":[{"message":{"tool_calls":[${JSON.stringify(purge)}],"tool_calls":null}}]}`,
      /repeats a key/,
    ],
    [
      "a repeated argument",
      "chat",
      [fragment({ index: 0, id: "a" }, "read", '{"path":"purge","path":"a"}'), ...chatEnd],
      /repeats a key/,
    ],
    [
      "a prototype",
      "chat",
      [`{"choices":[{"index":0,"delta":{"__proto__":{"tool_calls":[${JSON.stringify(purge)}]}}}]}`, ...chatEnd],
      /__proto__/,
    ],
    [
      "a call beside an error",
      "chat",
      [{ ...chunk({ tool_calls: [purge] }), error: { message: "Overloaded" } }],
      /Overloaded/,
    ],
  ])("%s", async (_, protocol, answer, cause) => {
    const { text, views, decided } = await (await setUp()).ask(protocol, answer);
    expect(text).toMatch(cause);
    expect([text.includes("purge"), views.flat(), decided]).toEqual([false, [], []]);
  });
});

test("what no client may run is left out, and the reply goes on", async () => {
  const { ask, openPermits } = await setUp();
  const note = await ask("responses", [
    created,
    { type: "novel.limits", left: 3 },
    completed([]),
    itemEvent("done", functionCall("purge")),
  ]);
  expect(note.text).toContain("response.completed");
  expect(note.text).not.toMatch(/novel|purge|error/);
  const spelled = { type: "response.function_call_arguments.done", output_index: 0, arguments: "{}" };
  const twice = await ask("responses", streamedItems([functionCall("read")]).toSpliced(2, 0, spelled, spelled));
  expect(twice.text.match(/^event: .*arguments\.done/gm)).toHaveLength(1);
  const unfinished = [start(0, toolUse("purge")), json(0, '{"all":tr'), stop(0, { incomplete: true })];
  const { calls } = await ask("messages", [begun, ...unfinished, start(0, toolUse("read")), stop(0), ended]);
  expect([calls, await openPermits()]).toEqual([[{ tool: "read", args: {} }], 2]);
});

test("a reply that meets max_tokens within a call keeps its text and its reason, and loses the call", async () => {
  const { ask } = await setUp();
  const whole = [begun, start(0, toolUse("read")), stop(0), start(1, { type: "text", text: "Next" }), stop(1)];
  const cutOff = [{ type: "message_delta", delta: { stop_reason: "max_tokens" }, usage: { output_tokens: 9 } }, ended];
  const purge = start(2, toolUse("purge"));
  for (const cut of [[purge], [purge, json(2, '{"all":tr')], [purge, json(2, '{"all":tr'), stop(2)]]) {
    const { text, decided, views } = await ask("messages", [...whole, ...cut, ...cutOff]);
    expect([decided, views.flat().map(({ tool }) => tool)]).toEqual([["read"], ["read", "read"]]);
    expect(text).toMatch(/Next.*max_tokens/s);
  }
});

test("a tool is named with its namespace, and a built-in one by its kind", async () => {
  const { ask } = await setUp(only("delete", "files.delete"));
  const answers = (namespace) => [
    ["responses", response([functionCall("delete", "{}", { namespace })])],
    ["responses", streamedItems([{ type: "custom_tool_call", call_id: "c", name: "delete", namespace, input: "x" }])],
    [
      "responses",
      streamedItems([
        { type: "mcp_approval_request", id: "m", name: "delete", server_label: namespace, arguments: "{}" },
      ]),
    ],
    ["messages", message([toolUse("delete", { toolset_name: namespace })])],
    ["messages", [begun, start(0, toolUse("delete", { toolset_name: namespace })), stop(0), ended]],
  ];
  for (const [namespace, delivered] of [
    ["billing", 0],
    ["files", 1],
  ])
    for (const [protocol, answer] of answers(namespace)) {
      const { decided, calls } = await ask(protocol, answer);
      expect([decided, calls.length]).toEqual([[`${namespace}.delete`], delivered]);
    }
  const disguised = await ask(
    "responses",
    response([{ type: "shell_call", call_id: "s", name: "delete", action: {} }]),
  );
  expect([disguised.status, disguised.decided]).toEqual([403, ["shell"]]);
});

describe("who runs a call", () => {
  const contained = {
    type: "shell_call",
    call_id: "s",
    action: { commands: ["ls"] },
    environment: { type: "container_reference" },
  };
  const ran = (exit_code) => ({
    type: "shell_call_output",
    call_id: "s",
    output: [{ stdout: "", stderr: "", outcome: { type: "exit", exit_code } }],
  });
  const hosted = [
    { type: "clock_call", call_id: "k" },
    { type: "clock_call_output", call_id: "k", output: "Noon" },
    contained,
    ran(0),
    { type: "tool_search_call", call_id: "t", execution: "server", arguments: {} },
    { type: "tool_search_output", call_id: "t", execution: "server", tools: [] },
  ];

  test("what OpenAI runs itself needs no permit, and is no result when it comes back", async () => {
    const { ask, openPermits } = await setUp(only("read"));
    for (const answer of [response(hosted), streamedItems(hosted)]) {
      const { text, decided } = await ask("responses", answer);
      expect([decided, text.includes("Noon")]).toEqual([[], true]);
    }
    const { status, at } = await ask("responses", response([]), [user("Time?"), ...hosted, user("Thanks")]);
    expect([status, at("act"), await openPermits()]).toEqual([200, [], 0]);
  });

  test("a call that the client might run needs one, whatever else the reply claims", async () => {
    const { ask } = await setUp();
    const claimed = [
      functionCall("purge", "{}", { execution: "server" }),
      { type: "function_call_output", call_id: "c", output: "" },
    ];
    expect((await ask("responses", response(claimed))).decided).toEqual(["purge"]);
    const tools = [{ type: "shell", environment: { type: "local" } }];
    expect((await ask("responses", response([contained]), undefined, { tools })).decided).toEqual(["shell"]);
  });

  test("a tool search and a shell are closed by their outputs, which are read", async () => {
    const { ask, openPermits } = await setUp();
    const calls = [
      { type: "tool_search_call", call_id: "t", execution: "client", arguments: {} },
      { ...contained, environment: null },
    ];
    await ask("responses", response(calls), [user("Look")]);
    const found = {
      type: "tool_search_output",
      call_id: "t",
      tools: [{ type: "function", description: "Finds pages" }],
    };
    const { at } = await ask("responses", response([]), [user("Look"), ...calls, found, ran(2)]);
    expect(at("act")).toMatchObject([
      { tool: "tool_search", ok: true, output: expect.stringContaining("Finds pages") },
      { tool: "shell", ok: false },
    ]);
    expect(await openPermits()).toBe(0);
  });

  const request = {
    type: "mcp_approval_request",
    id: "m",
    server_label: "shop",
    name: "refund",
    arguments: '{"usd":5}',
  };
  const answered = (approve) => ({ type: "mcp_approval_response", approval_request_id: "m", approve });

  test("an approved MCP call keeps its permit until OpenAI has run it, and a declined one gives it back", async () => {
    const { ask, openPermits } = await setUp();
    const asked = await ask("responses", response([request]), [user("Refund")]);
    expect(asked.at("decide")).toMatchObject([{ tool: "shop.refund", args: { usd: 5 } }]);
    let during;
    const done = response([{ ...request, type: "mcp_call", id: "n", approval_request_id: "m", output: "Refunded" }]);
    const running = async (to) => {
      during = await openPermits();
      wholeOf(done)(to);
    };
    const { at } = await ask("responses", running, [answered(true)], { previous_response_id: "resp" });
    expect([during, at("act"), await openPermits()]).toMatchObject([
      1,
      [{ tool: "shop.refund", ok: true, output: "Refunded" }],
      0,
    ]);

    await ask("responses", response([request]), [user("Again")]);
    const declined = await ask("responses", response([]), [user("Again"), request, answered(false)]);
    expect([declined.at("act"), await openPermits()]).toMatchObject([[{ ok: false }], 0]);
  });

  test("an approval is good for one sending, unless the provider turned that down", async () => {
    const { ask, upstream, openPermits } = await setUp();
    const stored = [[answered(true)], { previous_response_id: "resp" }];
    const call = { ...request, type: "mcp_call", id: "n", approval_request_id: "m", error: "No such order" };
    await ask("responses", response([request]), [user("Refund")]);
    await ask("responses", wholeOf({ error: { message: "Slow down" } }, 429), ...stored);
    const cut = await ask("responses", streamedItems([call]).slice(0, -1), ...stored);
    expect([cut.at("act"), await openPermits()]).toMatchObject([[{ tool: "shop.refund", ok: false }], 0]);
    expect((await ask("responses", response([]), ...stored)).text).toContain("no unused permit");
    expect(upstream.received).toHaveLength(3);

    const history = [user("Refund"), request, answered(true)];
    const again = await ask("responses", response([call]), history);
    expect([again.decided, again.at("act").length, await openPermits()]).toEqual([["shop.refund"], 1, 0]);
    expect((await ask("responses", response([]), [...history, call])).decided).toEqual([]);
  });

  test("an approval of a call that has no permit is not sent on", async () => {
    const { ask, upstream } = await setUp(only("read"));
    expect((await ask("responses", response([]), [user("Refund"), request, answered(true)])).decided).toEqual([
      "shop.refund",
    ]);
    expect((await ask("responses", response([]), [answered(true)], { previous_response_id: "resp" })).status).toBe(403);
    expect(upstream.received).toEqual([]);
  });
});

describe("tool results", () => {
  const result = (fields) => user([{ type: "tool_result", tool_use_id: "t", ...fields }]);
  const said = message([{ type: "text", text: "Waiting." }]);
  const history = [user("Build it"), { role: "assistant", content: [toolUse("build")] }];

  test("one that is running keeps its permit open and is checked, and the final one closes it", async () => {
    const { ask, admin, openPermits } = await setUp();
    await ask("messages", message([toolUse("build")]), history.slice(0, 1));
    const running = [...history, result({ status: "running", content: `Paying with ${CARD}` })];
    const { steps, at } = await ask("messages", said, running);
    expect([at("act"), await openPermits(), steps[0].findings]).toMatchObject([[], 1, [{ check: "pii" }]]);
    const { id } = await admin.halt();
    await expect
      .poll(async () => (await admin.ok("GET", `/v1/halts/${id}`)).instances.map(({ state }) => state))
      .toEqual(["blocked"]);
    await admin.release(id);
    const final = [
      ...running,
      { role: "assistant", content: "Waiting." },
      result({ status: "failed", content: "No luck" }),
    ];
    const closed = await ask("messages", said, final);
    expect([closed.at("act"), await openPermits()]).toMatchObject([
      [{ tool: "build", ok: false, runId: steps[0].runId }],
      0,
    ]);
  });

  test("each closes its permit, also where the client puts it straight after its call", async () => {
    const { ask, openPermits } = await setUp();
    const calls = ["a", "b", "c"].map((id) => functionCall(`read_${id}`, "{}", { call_id: id }));
    await ask("responses", response(calls), [user("Read")]);
    const pairs = calls.flatMap((call) => [
      call,
      { type: "function_call_output", call_id: call.call_id, output: "Fine" },
    ]);
    const { at } = await ask("responses", response([]), [user("Read"), ...pairs]);
    expect([at("act").map(({ tool }) => tool), await openPermits()]).toEqual([["read_a", "read_b", "read_c"], 0]);
  });

  test("the envelope says whether one failed, before its text does", async () => {
    const { ask } = await setUp();
    const { at } = await ask("messages", said, [...history, result({ is_error: false, content: "Error: 0 found" })]);
    expect(at("act")).toMatchObject([{ ok: true }]);
  });

  test("text is checked in a block of any kind, and pictures are not read", async () => {
    const { ask, upstream } = await setUp({ checks: { pii: "deny" } });
    for (const block of [
      { type: "browser_state", tabs: [{ tab_id: "1", title: CARD, url: "about:blank" }] },
      { type: "browser_state", tabs: [], state_changes: [{ type: "download_failed", error: CARD }] },
      { type: "search_result", title: CARD, source: "s", content: [{ type: "text", text: "Fine" }] },
      { type: "document", context: CARD, source: { type: "base64", data: "AAAA" } },
      { type: "novel", rows: [{ cell: CARD }] },
    ])
      for (const last of [result({ content: [block] }), user([block])])
        expect((await ask("messages", said, [...history, last])).status, JSON.stringify(block)).toBe(403);
    expect(upstream.received).toEqual([]);
    const picture = { type: "image", source: { type: "base64", data: "AAAA" } };
    expect((await ask("messages", said, [user([picture, { type: "text", text: "Look" }])])).steps[0].content).toBe(
      "Look",
    );
  });

  test("a secret that the error's cut goes through is not stored", async () => {
    const { ask } = await setUp();
    const content = `${"word ".repeat(396)}ghp_${"Q7x9".repeat(9)} was refused`;
    const { at } = await ask("messages", said, [...history, result({ is_error: true, content })]);
    expect(at("act")[0].error.message).toMatch(/^(word ){396}\*{20}$/);
  });
});

test("a message that continues an Anthropic thread joins its conversation", async () => {
  const { ask } = await setUp({ budget: { tokens: 1000 } });
  const usage = { input_tokens: 600, output_tokens: 1 };
  const after = (id) => [undefined, { thread: { type: "continue", previous_message_id: id } }];
  await ask("messages", [{ ...begun, message: message([], { id: "first", usage }) }, ended]);
  await ask("messages", message([], { id: "second", usage }), ...after("first"));
  expect((await ask("messages", message([]), ...after("second"))).text).toContain("budget_exhausted");
});

describe("usage", () => {
  test("counts what only the total shows, and the cache as each protocol reports it", async () => {
    const { ask } = await setUp();
    const hidden = { prompt_tokens: 20, completion_tokens: 5, total_tokens: 925 };
    for (const answer of [
      chatReply({ content: "42" }, { usage: hidden }),
      [chunk({ content: "42" }, "stop"), { choices: [], usage: hidden }],
    ])
      expect((await ask("chat", answer)).usage).toMatchObject({ inputTokens: 20, outputTokens: 905 });
    const details = { cached_tokens: 60, cache_write_tokens: 30 };
    for (const [protocol, answer] of [
      ["chat", chatReply({ content: "42" }, { usage: { prompt_tokens: 100, prompt_tokens_details: details } })],
      ["responses", response([], { usage: { input_tokens: 100, input_tokens_details: details } })],
      [
        "messages",
        message([], { usage: { input_tokens: 10, cache_read_input_tokens: 60, cache_creation_input_tokens: 30 } }),
      ],
    ])
      expect((await ask(protocol, answer)).usage).toMatchObject({
        inputTokens: 100,
        cacheReadTokens: 60,
        cacheWriteTokens: 30,
      });
  });

  test("counts Anthropic's compaction, once", async () => {
    const { ask } = await setUp();
    const top = { input_tokens: 100, output_tokens: 10 };
    const cached = { cache_creation_input_tokens: 50, cache_creation: { ephemeral_1h_input_tokens: 20 } };
    const usage = {
      ...top,
      iterations: [
        { type: "compaction", input_tokens: 5000, output_tokens: 300, ...cached },
        { type: "message", ...top },
      ],
    };
    for (const answer of [message([], { usage }), [begun, { type: "message_delta", delta: {}, usage }, ended]])
      expect((await ask("messages", answer)).usage).toMatchObject({
        inputTokens: 5150,
        outputTokens: 310,
        cacheWriteTokens: 50,
        cacheWriteHourTokens: 20,
      });
  });

  test("a reply that is refused is still paid for", async () => {
    const { ask } = await setUp();
    const { status, usage } = await ask(
      "responses",
      response([{ type: "novel" }], { usage: { input_tokens: 7, output_tokens: 3 } }),
    );
    expect([status, usage]).toMatchObject([502, { inputTokens: 7, outputTokens: 3 }]);
  });

  test("a server that rejects stream_options is asked again without, and other errors pass", async () => {
    const { agent, upstream } = await setUp();
    const send = () => agent.request("POST", PROXIED.chat.path, { messages: [user("Hi")], stream: true });
    upstream.script.push(wholeOf({ detail: [{ loc: ["body", "stream_options"], msg: "Not permitted" }] }, 422));
    expect((await send()).body).toMatch(/all\..*\[DONE\]/s);
    expect(upstream.received.map(({ body }) => body.includes("stream_options"))).toEqual([true, false]);
    upstream.script.push(wholeOf({ error: { message: "The prompt is too long." } }, 400));
    expect(await send()).toMatchObject({ status: 400, body: { error: { message: "The prompt is too long." } } });
  });
});

test.each(Object.keys(PROXIED))("a 200 whose body is an error keeps its cause (%s)", async (protocol) => {
  const { status, text } = await (await setUp()).ask(protocol, {
    error: { message: `No credit on ${PROVIDER_KEY}`, code: 402 },
  });
  expect([status, JSON.parse(text).error]).toMatchObject([
    502,
    { code: "upstream_error", message: expect.stringContaining("No credit on [provider key] (402)") },
  ]);
});

test("so does one in another server's shape, or under the type of a stream", async () => {
  const { ask } = await setUp();
  const error = { message: `No credit on ${PROVIDER_KEY}` };
  const unframed = (to) =>
    to.writeHead(200, { "content-type": "text/event-stream" }).end(JSON.stringify({ error }, null, 1));
  for (const answer of [
    { object: "error", ...error },
    { detail: error.message },
    { choices: [{ finish_reason: "error", error }] },
    wholeOf([{ error }]),
    unframed,
  ])
    expect((await ask("chat", answer)).text).toContain("answered with an error: No credit on [provider key]");
});

describe("the provider's key", () => {
  const block = (type, field) => (parts) => [
    begun,
    start(0, { type, [type]: "" }),
    ...parts.map((part) => extend(0, { type: `${type}_delta`, [field]: part })),
    stop(0),
    ended,
  ];
  const deltas = (kind) => (parts) => [
    created,
    ...parts.map((delta) => ({ type: `response.${kind}.delta`, output_index: 0, delta })),
    completed([]),
  ];
  const chatField = (delta) => (parts) => [...parts.map((part) => chunk(delta(part))), ...chatEnd];
  /** Every piece of the stream, joined as a client would. */
  const piecesIn = (text) =>
    [
      ...text.matchAll(
        /"(?:content|reasoning_content|text|thinking|delta|partial_json|arguments|token)":"((?:[^"\\]|\\.)*)"/g,
      ),
    ]
      .map(([, piece]) => piece)
      .join("");

  test.each([
    ["chat", "text", chatField((content) => ({ content }))],
    ["chat", "reasoning", chatField((text) => ({ reasoning_details: [{ type: "reasoning.text", text }] }))],
    [
      "chat",
      "arguments",
      (parts) => [...parts.map((part, at) => fragment({ index: 0 }, at ? undefined : "note", part)), ...chatEnd],
    ],
    [
      "chat",
      "logprobs",
      (parts) => [
        ...parts.map((token) => ({
          choices: [{ delta: { content: token }, logprobs: token.includes("-") ? { content: [{ token }] } : null }],
        })),
        ...chatEnd,
      ],
    ],
    ["responses", "text", deltas("output_text")],
    ["responses", "reasoning", deltas("reasoning_summary_text")],
    [
      "responses",
      "arguments",
      (parts) => {
        const item = functionCall("note", parts.join(""));
        return deltas("function_call_arguments")(parts)
          .toSpliced(1, 0, itemEvent("added", { ...item, arguments: "" }))
          .with(-1, completed([item]));
      },
    ],
    ["messages", "text", block("text", "text")],
    ["messages", "thinking", block("thinking", "thinking")],
    [
      "messages",
      "arguments",
      (parts) => [begun, start(0, toolUse("note")), ...parts.map((part) => json(0, part)), stop(0), ended],
    ],
  ])("never reaches the agent, split across events (%s, %s)", async (protocol, _, framesOf) => {
    const { ask } = await setUp();
    const whole = `{"key":"${PROVIDER_KEY}"}`;
    for (const parts of [[whole.slice(0, 9), whole.slice(9)], [whole.slice(0, 20), whole.slice(20)], [...whole]]) {
      const { text, steps } = await ask(protocol, framesOf(parts));
      expect(piecesIn(text)).toContain(String.raw`{\"key\":\"[provider key]\"}`);
      expect(text + piecesIn(text) + JSON.stringify(steps)).not.toMatch(/provider-|for-tests|upstream_/);
    }
  });

  test("nor when it is escaped, or the stream breaks within it", async () => {
    const { ask } = await setUp();
    const escaped = JSON.stringify(chatReply({ content: PROVIDER_KEY })).replace("-key", "\\u002dkey");
    expect(JSON.parse((await ask("chat", escaped)).text).choices[0].message.content).toBe("[provider key]");
    const { text, steps } = await ask("chat", [
      chunk({ content: "It is " }),
      chunk({ content: PROVIDER_KEY.slice(0, -1) }),
    ]);
    expect(text + JSON.stringify(steps)).not.toContain("provider-");
  });

  test("text that only begins like it arrives unchanged, and does not stall what follows", async () => {
    const { url, agent, upstream } = await setUp();
    const frames = [
      chunk({ reasoning_content: "A deep" }),
      chunk({ content: "The provider" }),
      chunk({ content: " is up." }),
    ];
    upstream.script.push((to) =>
      to.writeHead(200, { "content-type": "text/event-stream" }).write(frames.map(frameOf).join("")),
    );
    const body = JSON.stringify({ messages: [user("Hi")], stream: true });
    const answer = await fetch(url + PROXIED.chat.path, {
      method: "POST",
      headers: { authorization: `Bearer ${agent.key}` },
      body,
    });
    let text = "";
    for await (const bytes of answer.body) {
      text += Buffer.from(bytes);
      if (text.includes("is up")) break;
    }
    expect(piecesIn(text)).toBe("A deepThe provider is up.");
  });
});

test.each(Object.entries(PROXIED))(
  "every digit of a large integer is judged and delivered (%s)",
  async (protocol, { wire, path }) => {
    const { ask, agent, upstream } = await setUp();
    const ID = "1234567890123456701";
    const calls = [{ id: "c", tool: "ban", args: { user: 7777777 } }];
    const large = (frame) => (typeof frame === "string" ? frame : JSON.stringify(frame).replaceAll("7777777", ID));
    const frames = WIRES[wire]
      .stream("", [{ ...calls[0], args: { padding: "x".repeat(30), user: 7777777 } }], false)
      .flat();
    for (const answer of [large(WIRES[wire].whole("", calls)), frames.map(large)]) {
      const { text, at } = await ask(protocol, answer);
      expect([text.includes(ID), String(at("decide")[0].args.user)]).toEqual([true, ID]);
    }
    await agent.request("POST", path, `{"seed":${ID},"stream":true,"stream_options":{},"messages":[]}`);
    expect(upstream.received.at(-1).body).toContain(ID);
  },
);
