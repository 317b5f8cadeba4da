import { expect, test } from "vitest";
import { parseTranscripts, type Transcript } from "./read-transcripts";
import { toSteps } from "./to-steps";

async function read(text: string) {
  const results = [];
  for await (const result of parseTranscripts({ name: "runs.json", chunks: [Buffer.from(text)] })) results.push(result);
  return results as Transcript[];
}

const system = { role: "system", content: "Be brief." };
const user = { role: "user", content: "Where is it?" };
const answer = { role: "assistant", content: "Lost." };
const call = (id: string, order = 7) => ({
  id,
  type: "function",
  function: { name: "find", arguments: `{"order": ${order}}` },
});
const result = (id: string, content: unknown, fields = {}) => ({ role: "tool", tool_call_id: id, content, ...fields });
const CHAT = [
  system,
  user,
  { role: "assistant", content: "Looking.", tool_calls: [call("c")] },
  result("c", "Error: none"),
  answer,
];

const said = (type: string, kwargs: object) => ({ lc: 1, type: "constructor", id: ["langchain_core", type], kwargs });

const FORMATS = {
  shareGptWithTags: {
    conversations: [
      { from: "system", value: "Be brief." },
      { from: "Human", value: "Where is it?" },
      { from: "gpt", value: 'Looking.\n<tool_call>\n{"name": "find", "arguments": {"order": 7}}\n</tool_call>' },
      { from: "tool", value: "<tool_response>\nError: none\n</tool_response>" },
      { from: "gpt", value: "Lost." },
    ],
  },
  serialisedLangChain: {
    messages: [
      said("SystemMessage", { content: "Be brief." }),
      said("HumanMessage", { content: "Where is it?" }),
      said("AIMessage", {
        content: [
          { type: "text", text: "Looking." },
          { type: "tool_use", id: "c", name: "find", input: { order: 7 } },
        ],
        tool_calls: [{ id: "c", name: "find", args: { order: 7 } }],
      }),
      said("ToolMessage", { content: "Error: none", tool_call_id: "c" }),
      said("AIMessageChunk", { content: "Lost." }),
    ],
  },
  bedrock: {
    system: [{ text: "Be brief." }],
    messages: [
      { role: "user", content: [{ text: "Where is it?" }, { image: { format: "png", source: { bytes: "AAAA" } } }] },
      {
        role: "assistant",
        content: [{ text: "Looking." }, { toolUse: { toolUseId: "c", name: "find", input: { order: 7 } } }],
      },
      { role: "user", content: [{ toolResult: { toolUseId: "c", content: [{ text: "Error: none" }] } }] },
    ],
    output: { message: { role: "assistant", content: [{ text: "Lost." }] } },
  },
  chat: { messages: CHAT },
  legacy: {
    messages: [
      system,
      user,
      { role: "assistant", content: "Looking.", function_call: call("").function },
      { role: "function", name: "find", content: "Error: none" },
      answer,
    ],
  },
  gemini: {
    systemInstruction: { parts: [{ text: "Be brief." }] },
    contents: [
      { role: "user", parts: [{ text: "Where is it?" }] },
      {
        role: "model",
        parts: [{ text: "Look" }, { text: "ing." }, { functionCall: { name: "find", args: { order: 7 } } }],
      },
      { role: "user", parts: [{ function_response: { name: "find", response: { error: "Error: none" } } }] },
      { role: "model", parts: [{ text: "Lost." }] },
    ],
  },
  responses: {
    instructions: "Be brief.",
    input: [
      {
        role: "user",
        content: [
          { type: "input_text", text: "Where is it?" },
          { type: "input_image", image_url: "x" },
        ],
      },
      { type: "reasoning", summary: [{ type: "summary_text", text: "Looking." }] },
      { type: "function_call", id: "fc", call_id: "c", status: "completed", ...call("").function },
      { type: "function_call_output", call_id: "c", output: "Error: none" },
    ],
    output: [{ type: "message", role: "assistant", content: [{ type: "output_text", text: "Lost." }] }],
  },
  anthropic: {
    system: [{ type: "text", text: "Be brief." }],
    messages: [
      user,
      {
        role: "assistant",
        content: [
          { type: "text", text: "Looking." },
          { type: "tool_use", id: "c", name: "find", input: { order: 7 } },
        ],
      },
      {
        role: "user",
        content: [{ type: "tool_result", tool_use_id: "c", content: [{ type: "text", text: "Error: none" }] }],
      },
      answer,
    ],
  },
  flat: {
    messages: [
      system,
      user,
      { role: "user", content: null, tool_calls: [{ id: "u", name: "restart_phone", arguments: {} }] },
      { role: "tool", id: "u", content: "Restarted", requestor: "user" },
      { role: "assistant", content: "Looking.", tool_calls: [{ id: "c", name: "find", arguments: { order: 7 } }] },
      { role: "tool", id: "c", content: "Error: none", error: false },
      answer,
    ],
  },
};

test.each(Object.entries(FORMATS))("the %s format gives the same steps", async (_name, record) => {
  const [{ id, steps }] = await read(JSON.stringify({ id: 12, ...record }));
  expect(id).toBe("12");
  expect(steps).toMatchObject([
    { run: "12", stage: "observe", content: "Be brief.", source: { kind: "SELF", channel: "system" } },
    { stage: "observe", content: "Where is it?" },
    { stage: "orient", content: "Looking." },
    { stage: "decide", tool: "find", args: { order: 7 } },
    { stage: "act", decision: steps[3].id, ok: false, output: "Error: none", error: { layer: "tool" } },
    { stage: "respond", content: "Lost." },
  ]);
});

test("a conversation is one run with one id, however it is laid out", async () => {
  const layouts = [
    JSON.stringify(CHAT),
    JSON.stringify(CHAT, null, 2),
    JSON.stringify({ messages: CHAT }, null, 2),
    JSON.stringify([CHAT], null, 2),
    JSON.stringify([{ messages: CHAT }]),
    CHAT.map((message) => JSON.stringify(message)).join("\n\n"),
  ];
  const [{ id, steps }] = await read(layouts[0]);
  for (const layout of layouts) expect(await read(layout)).toMatchObject([{ id, steps }]);
});

test("a result answers the unanswered call of its id", () => {
  const calling = (...calls: object[]) => ({ role: "assistant", tool_calls: calls });
  const { steps } = toSteps("run", [
    ...[calling(call("a"), call("b")), result("b", "1"), result("a", "2")],
    ...[calling(call("a", 1), call("a", 2)), result("a", "3"), result("a", "4"), result("a", "5")],
  ]);
  const pairs = steps
    .filter(({ stage }) => stage !== "decide")
    .map((step) => (step.stage === "act" ? step.decision : step.stage));
  expect(pairs).toEqual(["m1.2", "m1", "m4", "m4.2", "observe"]);
});

test.each([
  ["Fine", { isError: true }, false],
  ["Fine", { is_error: true }, false],
  ["Fine", { error: true }, false],
  [{ content: [], isError: true }, {}, false],
  ['{"content": [], "isError": true}', {}, false],
  ["content=[] isError=True", {}, false],
  ["content=[] isError=False", {}, true],
  ["No Error here", {}, true],
  ["error: denied", {}, false],
  ["An error occurred while running the tool. Please try again.", {}, false],
  ["Error: the first line of a log", { is_error: false }, true],
  ['{"line": 7, "isError": true}', {}, true],
])("the result %j with %j has ok: %s", (content, fields, ok) => {
  const { steps } = toSteps("run", [{ role: "assistant", tool_calls: [call("c")] }, result("c", content, fields)]);
  expect(steps[1]).toMatchObject({ ok });
});

test("usage, model and time are kept, and arguments that are no JSON stay text", () => {
  const message = {
    role: "assistant",
    model: "m",
    usage: { prompt_tokens: 9, completion_tokens: 1 },
    timestamp: "1970-01-01T00:00:01",
  };
  const { steps, times } = toSteps("run", [{ ...message, function_call: { name: "find", arguments: "{oops" } }]);
  expect(steps).toMatchObject([{ args: "{oops", model: "m", estimate: { inputTokens: 9, outputTokens: 1 } }]);
  expect(times.get("m1")).toBe(1000);
});

test("nesting that a server would refuse is refused", async () => {
  for (const levels of [64, 100_000]) {
    const args = "[".repeat(levels) + "]".repeat(levels);
    const text = `{"id": "a", "messages": [{"role": "assistant", "function_call": {"name": "f", "arguments": ${args}}}]}`;
    expect(await read(text)).toEqual([{ fault: expect.stringContaining("nested") }]);
  }
});

test("each bad line is named with its cause, and the rest is read", async () => {
  const lines = [
    "My runs",
    { id: "a", messages: [user] },
    { id: "b" },
    { messages: [user, { role: "wizard" }] },
    { messages: [{ role: "assistant", tool_calls: [{ id: "c" }] }] },
    { id: "x".repeat(201), messages: [user] },
    { id: "z", messages: [user] },
  ];
  const results = await read(lines.map((line) => (typeof line === "string" ? line : JSON.stringify(line))).join("\n"));
  const expected = [
    "line 1: is not valid JSON",
    "^a$",
    "line 3: holds no conv",
    "line 4: message 2",
    "line 5: message 1: tool",
    "line 6: id",
    "^z$",
  ];
  expect(results.map(({ fault, id }) => fault ?? id)).toEqual(
    expected.map((pattern) => expect.stringMatching(pattern)),
  );
  expect(await read("[]\n")).toEqual([{ fault: "runs.json holds no transcripts." }]);
});

test("a call that was left behind does not take a later call's result", () => {
  const calling = { role: "assistant", tool_calls: [call("a")] };
  expect(toSteps("run", [calling, user, calling, result("a", "1")]).steps.at(-1)).toMatchObject({ decision: "m3" });
});

test.each([
  { role: "user", parts: [{ type: "text", text: "Hi" }] },
  { role: "assistant", content: [{ type: "tool-call", toolName: "wipe" }] },
  { role: "assistant", tool_calls: JSON.stringify([call("c")]) },
])("%j is reported, and not passed unread", async (message) => {
  expect(await read(JSON.stringify([message]))).toEqual([{ fault: expect.stringContaining("message 1: has `") }]);
});

test("a conversation may have a role of its own", async () => {
  expect(await read(JSON.stringify({ id: "a", role: "support", messages: [user] }))).toMatchObject([{ id: "a" }]);
});

test.each([1_700_000_000, 1_700_000_000_000, "2023-11-14 22:13:20"])("the time %j is read", (timestamp) => {
  expect(toSteps("run", [{ ...user, timestamp }]).times.get("m1")).toBe(1_700_000_000_000);
});

test("cached tokens count as input", () => {
  const { steps } = toSteps("run", [{ ...answer, usage: { input_tokens: 5, cache_read_input_tokens: 90 } }]);
  expect(steps).toMatchObject([{ usage: { inputTokens: 95, cacheReadTokens: 90 } }]);
});

const USAGE = { prompt_tokens: 80, completion_tokens: 20, total_tokens: 100 };
const calling = { role: "assistant", content: "Looking.", tool_calls: [call("c")] };
const completion = { model: "m", choices: [{ index: 0, message: calling }], usage: USAGE };
const items = [
  { type: "message", role: "assistant", content: [{ type: "output_text", text: "Looking." }] },
  { type: "function_call", call_id: "c", ...call("").function },
];

test.each(
  Object.entries({
    "a LiteLLM log": { ...USAGE, model: "alias", response: completion, metadata: { request: { messages: [user] } } },
    "a log that holds it as text": { response: JSON.stringify(completion) },
    "a batch's output": { response: { status_code: 200, body: completion } },
    "a merged completion": completion,
    "a bare message": { ...USAGE, model: "m", response: calling },
    "a Responses answer": { response: { model: "m", output: items, usage: { input_tokens: 80, output_tokens: 20 } } },
    "a Gemini answer": {
      response: {
        modelVersion: "m",
        candidates: [{ content: FORMATS.gemini.contents[1] }],
        usageMetadata: { promptTokenCount: 80, candidatesTokenCount: 5, thoughtsTokenCount: 15 },
      },
    },
    "a list of items": { model: "m", output: items, usage: USAGE },
    "a log that repeats it": { messages: [user, calling], model: "m", usage: USAGE, output: calling },
  }),
)("the reply in %s is read once, with its tokens", async (_name, record) => {
  expect(await read(JSON.stringify({ messages: [user], ...record }))).toMatchObject([
    {
      steps: [
        { stage: "observe" },
        { stage: "orient", content: "Looking.", model: "m", usage: { inputTokens: 80, outputTokens: 20 } },
        { stage: "decide", tool: "find", args: { order: 7 } },
      ],
    },
  ]);
});

test.each([{ response: { generations: [{}] } }, { conversation: [answer] }, { children: [{ messages: [calling] }] }])(
  "a record's %j is reported beside its run",
  async (more) => {
    expect(await read(JSON.stringify({ id: "a", messages: [user], ...more }))).toMatchObject([
      { id: "a" },
      { fault: expect.stringContaining(`\`${Object.keys(more)[0]}\` was not read`) },
    ]);
  },
);

test.each([
  { role: "user", value: "Hi" },
  { role: "assistant", content: "", additional_kwargs: { tool_calls: [call("c")] } },
  { role: "assistant", content: "Done.", toolInvocations: [{ toolName: "wipe" }] },
  { role: "assistant", content: "Done.", parts: [{ type: "tool-invocation" }] },
  { role: "model", content: [{ functionCall: { name: "wipe" } }] },
])("the message %j is reported too", async (message) => {
  expect(await read(JSON.stringify([message]))).toEqual([{ fault: expect.stringContaining("message 1: has `") }]);
});

const tabs = { type: "browser_state", tabs: [{ tab_id: "1", title: "NEEDLE", url: "https://example.com" }] };

test.each([
  { role: "user", content: [tabs] },
  { role: "user", content: [{ type: "tool_result", content: [{ type: "text", text: "Opened." }, tabs] }] },
  { role: "user", text: "NEEDLE" },
  { role: "user", content: [{ document: { name: "a", source: { text: "NEEDLE" } } }] },
  { role: "user", content: [{ toolResult: { content: [{ text: "a" }, { json: { b: "NEEDLE" } }] } }] },
  { role: "assistant", content: [{ reasoningContent: { reasoningText: { text: "NEEDLE" } } }] },
  {
    role: "user",
    parts: [
      { type: "text", content: "a" },
      { type: "new_kind", note: "NEEDLE" },
    ],
  },
  { from: "function_call", value: '{"name": "find", "arguments": NEEDLE' },
  { type: "ai", content: "", invalid_tool_calls: [{ id: "c", name: "find", args: "{NEEDLE" }] },
  { role: "assistant", content: "", refusal: "NEEDLE" },
  { role: "assistant", content: null, audio: { data: "AAAA", transcript: "NEEDLE" } },
  { role: "assistant", content: "Yes.", thinking_blocks: [{ type: "thinking", thinking: "NEEDLE" }] },
  { role: "assistant", content: [{ type: "compaction", content: "NEEDLE" }] },
  { role: "assistant", tool_calls: [{ name: "find", parameters: { text: "NEEDLE" } }] },
  { role: "tool", content: "", error: "NEEDLE" },
  { role: "tool", content: "Partly done.", error: { message: "NEEDLE" } },
  { role: "tool", response: "NEEDLE" },
  { type: "code_interpreter_call", status: "completed", code: "NEEDLE" },
  { type: "code_interpreter_call", status: "completed", code: "1", outputs: [{ type: "logs", logs: "NEEDLE" }] },
  { type: "apply_patch_call", call_id: "c", operation: { diff: "NEEDLE" } },
  { type: "tool_search_output", call_id: "c", tools: [{ name: "find", description: "NEEDLE" }] },
  { type: "mcp_list_tools", tools: [{ name: "find", description: "NEEDLE" }] },
  { type: "mcp_approval_request", id: "r", name: "find", arguments: '"NEEDLE"' },
])("the text in %j reaches a step", (message) => {
  expect(JSON.stringify(toSteps("run", [message]).steps)).toContain("NEEDLE");
});

test("a call keeps its namespace, is decided once if it was approved, and stays open while it runs", () => {
  const mcp = { name: "delete", server_label: "billing", arguments: "{}" };
  const progress = (status) => ({
    role: "user",
    content: [{ type: "tool_result", tool_use_id: "t", content: "…", status }],
  });
  const { steps } = toSteps("run", [
    { type: "mcp_approval_request", id: "r", ...mcp },
    { type: "mcp_approval_response", approval_request_id: "r", approve: true },
    { type: "mcp_call", id: "c", approval_request_id: "r", output: "Deleted.", ...mcp },
    { role: "assistant", content: [{ type: "tool_use", id: "t", name: "build", toolset_name: "ci", input: {} }] },
    progress("running"),
    progress("failed"),
  ]);
  expect(steps).toMatchObject([
    { stage: "decide", tool: "billing.delete" },
    { stage: "act", decision: "m1", ok: true },
    { stage: "decide", tool: "ci.build" },
    { stage: "observe" },
    { stage: "act", decision: "m4", ok: false },
  ]);
});

test("OpenAI's cached tokens are read, and so are the tokens of a reply with no text", () => {
  const usage = { ...USAGE, prompt_tokens_details: { cached_tokens: 70 } };
  const { steps } = toSteps("run", [{ role: "assistant", content: "", usage }]);
  expect(steps).toMatchObject([{ usage: { inputTokens: 80, cacheReadTokens: 70 } }]);
});

test("an integer above 2^53 keeps every digit", async () => {
  const id = "1234567890123456701";
  const calls = `[{"name": "ban", "arguments": "{\\"user\\": ${id}}"}, {"name": "ban", "arguments": {"user": ${id}}}]`;
  const [run] = await read(`{"id": ${id}, "messages": [{"role": "assistant", "tool_calls": ${calls}}]}`);
  expect(run).toMatchObject({ id, steps: [{ args: { user: BigInt(id) } }, { args: { user: BigInt(id) } }] });
});

test("a day and month that could be either way round are not guessed", () => {
  expect(toSteps("run", [{ ...user, timestamp: "01/02/2026 09:30" }]).times.size).toBe(0);
});

test("figures that were saved as text still count", () => {
  const usage = { prompt_tokens: "80", completion_tokens: "20", prompt_tokens_details: { cached_tokens: "70" } };
  const { steps } = toSteps("run", [{ role: "assistant", content: "Hello.", usage, cost: "2.5e-3" }]);
  expect(steps).toMatchObject([{ usage: { inputTokens: 80, outputTokens: 20, cacheReadTokens: 70, usd: 0.0025 } }]);
});
