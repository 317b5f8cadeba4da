// A model's turn as each provider puts it on the wire, for tests and the benchmark.

/** What a reply may hold besides its text and calls. */
export interface Extras {
  thought?: string;
  /** The result of a search that the provider ran itself. Chat Completions has no such thing. */
  found?: string;
}

export interface Turn extends Extras {
  text?: string;
  calls?: { tool: string; args: object; id?: string }[];
}

type Call = { id: string; tool: string; args: object };

export interface Wire {
  whole(text: string, calls: Call[], extras?: Extras): object;
  /** The frames that carry text, and then the rest. */
  stream(text: string, calls: Call[], usageAsked: boolean, extras?: Extras): [object[], (object | "[DONE]")[]];
}

export const MODEL = "test-model";
export const [INPUT_TOKENS, OUTPUT_TOKENS] = [100, 20];

const halves = (text: string): string[] => (text ? [text.slice(0, text.length / 2), text.slice(text.length / 2)] : []);

const chatUsage = { prompt_tokens: INPUT_TOKENS, completion_tokens: OUTPUT_TOKENS };
const chatCall = ({ id, tool }: Call, args: string) => ({
  id,
  type: "function",
  function: { name: tool, arguments: args },
});
const finishOf = (calls: Call[]) => (calls.length > 0 ? "tool_calls" : "stop");
const chunk = (delta: object, finish_reason: string | null = null) => ({
  id: "chat",
  object: "chat.completion.chunk",
  model: MODEL,
  choices: [{ index: 0, delta, finish_reason }],
});

const chat: Wire = {
  whole(text, calls, { thought } = {}) {
    const tool_calls = calls.length > 0 ? calls.map((call) => chatCall(call, JSON.stringify(call.args))) : undefined;
    const message = { role: "assistant", content: text || null, tool_calls, reasoning_content: thought };
    return { model: MODEL, choices: [{ index: 0, message, finish_reason: finishOf(calls) }], usage: chatUsage };
  },
  stream: (text, calls, usageAsked, { thought } = {}) => [
    [chunk({ role: "assistant", reasoning_content: thought }), ...halves(text).map((content) => chunk({ content }))],
    [
      ...calls.flatMap((call, index) => [
        chunk({ tool_calls: [{ index, ...chatCall(call, "") }] }),
        ...halves(JSON.stringify(call.args)).map((part) =>
          chunk({ tool_calls: [{ index, function: { arguments: part } }] }),
        ),
      ]),
      chunk({}, finishOf(calls)),
      ...(usageAsked ? [{ ...chunk({}), choices: [], usage: chatUsage }] : []),
      "[DONE]",
    ],
  ],
};

const part = (text: string) => ({ type: "output_text", text, annotations: [] });
const said = (text: string) => ({
  type: "message",
  id: "msg",
  role: "assistant",
  status: "completed",
  content: [part(text)],
});
const called = ({ id, tool, args }: Call) => ({
  type: "function_call",
  id: `fc_${id}`,
  call_id: id,
  name: tool,
  arguments: JSON.stringify(args),
  status: "completed",
});

const extraItems = ({ thought, found }: Extras = {}) => [
  ...(thought ? [{ type: "reasoning", id: "rs", summary: [{ type: "summary_text", text: thought }] }] : []),
  ...(found
    ? [{ type: "file_search_call", id: "fs", status: "completed", queries: [], results: [{ text: found }] }]
    : []),
];

const responses: Wire = {
  whole: (text, calls, extras) => ({
    id: "resp",
    object: "response",
    created_at: 1,
    model: MODEL,
    status: "completed",
    output: [...(text ? [said(text)] : []), ...calls.map(called), ...extraItems(extras)],
    usage: { input_tokens: INPUT_TOKENS, output_tokens: OUTPUT_TOKENS, total_tokens: INPUT_TOKENS + OUTPUT_TOKENS },
  }),
  stream(text, calls, _usageAsked, extras) {
    const at = { item_id: "msg", output_index: 0, content_index: 0 };
    const saying = [
      { type: "response.output_item.added", ...at, item: { ...said(""), content: [] } },
      { type: "response.content_part.added", ...at, part: part("") },
      ...halves(text).map((delta) => ({ type: "response.output_text.delta", ...at, delta })),
    ];
    const calling = calls.map(called).flatMap((item, index) => {
      const output_index = index + (text ? 1 : 0);
      const at = { item_id: item.id, output_index };
      return [
        { type: "response.output_item.added", output_index, item: { ...item, arguments: "", status: "in_progress" } },
        ...halves(item.arguments).map((delta) => ({
          type: "response.function_call_arguments.delta",
          ...at,
          delta,
        })),
        { type: "response.function_call_arguments.done", ...at, arguments: item.arguments },
        { type: "response.output_item.done", output_index, item },
      ];
    });
    return [
      [
        { type: "response.created", response: { id: "resp", created_at: 1, model: MODEL, output: [] } },
        ...(text ? saying : []),
      ],
      [...calling, { type: "response.completed", response: responses.whole(text, calls, extras) }],
    ];
  },
};

const inputUsage = { input_tokens: INPUT_TOKENS - 70, cache_creation_input_tokens: 30, cache_read_input_tokens: 40 };
const toolUse = ({ id, tool, args }: Call) => ({ type: "tool_use", id, name: tool, input: args });
const stopOf = (calls: Call[]) => (calls.length > 0 ? "tool_use" : "end_turn");
const block = (index: number, content_block: object, deltas: object[]) => [
  { type: "content_block_start", index, content_block },
  ...deltas.map((delta) => ({ type: "content_block_delta", index, delta })),
  { type: "content_block_stop", index },
];

const extraBlocks = ({ thought, found }: Extras = {}) => [
  ...(thought ? [{ type: "thinking", thinking: thought, signature: "signed" }] : []),
  ...(found
    ? [
        { type: "server_tool_use", id: "srv", name: "web_search", input: {} },
        { type: "web_search_tool_result", tool_use_id: "srv", content: [{ type: "web_search_result", title: found }] },
      ]
    : []),
];

const messages: Wire = {
  whole: (text, calls, extras) => ({
    type: "message",
    role: "assistant",
    model: MODEL,
    content: [...(text ? [{ type: "text", text }] : []), ...calls.map(toolUse), ...extraBlocks(extras)],
    stop_reason: stopOf(calls),
    usage: { ...inputUsage, output_tokens: OUTPUT_TOKENS },
  }),
  stream(text, calls, _usageAsked, extras) {
    const message = { ...messages.whole("", []), stop_reason: null, usage: { ...inputUsage, output_tokens: 1 } };
    const textDeltas = halves(text).map((half) => ({ type: "text_delta", text: half }));
    const calling = calls.flatMap((call, index) => {
      const deltas = halves(JSON.stringify(call.args)).map((partial_json) => ({
        type: "input_json_delta",
        partial_json,
      }));
      return block(index + (text ? 1 : 0), toolUse({ ...call, args: {} }), deltas);
    });
    return [
      [{ type: "message_start", message }, ...(text ? block(0, { type: "text", text: "" }, textDeltas) : [])],
      [
        ...calling,
        ...extraBlocks(extras).flatMap((extra, at) => block(at + calls.length + (text ? 1 : 0), extra, [])),
        { type: "message_delta", delta: { stop_reason: stopOf(calls) }, usage: { output_tokens: OUTPUT_TOKENS } },
        { type: "message_stop" },
      ],
    ];
  },
};

const geminiUsage = { promptTokenCount: INPUT_TOKENS, candidatesTokenCount: OUTPUT_TOKENS - 5, thoughtsTokenCount: 5 };
const candidate = (parts: object[], isLast = false) => ({
  modelVersion: MODEL,
  candidates: [{ index: 0, content: { role: "model", parts }, finishReason: isLast ? "STOP" : undefined }],
  usageMetadata: isLast ? geminiUsage : { promptTokenCount: INPUT_TOKENS },
});
const thoughtParts = ({ thought }: Extras = {}) => (thought ? [{ text: thought, thought: true }] : []);
/** Gemini gives a call no id, and signs the first of a reply. */
const toolParts = (calls: Call[], { found }: Extras = {}) => [
  ...calls.map(({ id, tool, args }, at) => ({
    functionCall: { name: tool, args },
    thoughtSignature: at === 0 ? id : undefined,
  })),
  ...(found
    ? [
        { toolCall: { toolType: "FILE_SEARCH", args: {} } },
        { toolResponse: { toolType: "FILE_SEARCH", response: { output: found } } },
      ]
    : []),
];

const gemini: Wire = {
  whole: (text, calls, extras) =>
    candidate([...(text ? [{ text }] : []), ...toolParts(calls, extras), ...thoughtParts(extras)], true),
  stream: (text, calls, _usageAsked, extras) => [
    [...thoughtParts(extras), ...halves(text).map((half) => ({ text: half }))].map((part) => candidate([part])),
    [...toolParts(calls, extras).map((part) => candidate([part])), candidate([{ text: "" }], true)],
  ],
};

export const WIRES: Record<string, Wire> = {
  "/v1/chat/completions": chat,
  "/v1/responses": responses,
  "/v1/messages": messages,
  ":generateContent": gemini,
};
