// The adapter for the Vercel AI SDK. It is a separate entry, so that `ai` is needed only by those who import it.
import {
  APICallError,
  gateway,
  type LanguageModel,
  type LanguageModelMiddleware,
  type ToolExecutionOptions,
  type ToolSet,
  wrapLanguageModel,
} from "ai";
import { generate, type ModelRequest, stream } from "./adapter/model-call.js";
import { Reply } from "./adapter/reply.js";
import { type AdapterOptions, either, type Supervision } from "./adapter/supervision.js";
import { type Supervisor, Task } from "./adapter/task.js";
import { addPart, figuresOf, itemsOf, type ModelCall, type Streamed, type StreamPart } from "./ai-reply.js";
import { ChecksixError } from "./errors.js";

export type { AdapterOptions };

type Callback = (context: never) => unknown;

interface CallOptions {
  model: LanguageModel;
  tools?: ToolSet;
  abortSignal?: AbortSignal;
  stopWhen?: Callback | Callback[];
  prepareStep?: Callback;
}

interface McpResult extends Record<string, unknown> {
  content: ({ type?: unknown; text?: unknown } | null)[];
}

/** What an MCP result says without its envelope. Undefined if it is not all text, or has other data too. */
function unwrapped(parts: McpResult["content"], data: unknown): unknown {
  if (!parts.every((part) => part?.type === "text" && typeof part.text === "string")) return undefined;
  const text = parts.map((part) => part?.text).join("\n");
  if (data === undefined) return text;
  return ["", JSON.stringify(data), JSON.stringify(data, null, 2)].includes(text) ? data : undefined;
}

/** An MCP tool fails by returning, and wraps its output. */
function reportOfMcp(result: unknown) {
  if (!Array.isArray((result as { content?: unknown } | null)?.content)) return {};
  const { content, isError, structuredContent, _meta, ...others } = result as McpResult;
  if (isError === true) return { ok: false, error: { layer: "tool", message: "The tool failed." } as const };
  return { output: (Object.keys(others).length === 0 ? unwrapped(content, structuredContent) : undefined) ?? result };
}

async function lastOf(result: unknown): Promise<unknown> {
  if (typeof result !== "object" || result === null || !(Symbol.asyncIterator in result)) return result;
  let last: unknown;
  for await (last of result as AsyncIterable<unknown>);
  return last;
}

function supervisedTool(by: Supervision, name: string, tool: ToolSet[string]): ToolSet[string] {
  if (!tool.execute) return tool;
  const execute = (args: unknown, options: ToolExecutionOptions) =>
    by.call(
      { id: options.toolCallId, tool: name, args },
      (abortSignal) => lastOf(tool.execute?.(args as never, { ...options, abortSignal })),
      { signal: options.abortSignal, report: reportOfMcp },
    );
  return { ...tool, execute } as ToolSet[string];
}

function supervisedModel(by: Supervision, given: LanguageModel, tools: string[], { holdText }: AdapterOptions) {
  const requestOf = ({ model, params }: ModelCall): ModelRequest => ({
    items: itemsOf(params),
    tools,
    signal: params.abortSignal,
    // Providers name themselves as "openai.chat" and the like.
    newReply: () => new Reply([params.prompt, params.tools], model.provider.split(".")[0], model.modelId),
    wasAnswered: (error) => APICallError.isInstance(error) && error.statusCode === 200,
  });
  const paramsOf = ({ params }: ModelCall, abortSignal: AbortSignal, headers: Record<string, string>) => ({
    ...params,
    abortSignal,
    headers: { ...headers, ...params.headers },
  });
  const middleware: LanguageModelMiddleware = {
    specificationVersion: "v3",
    async wrapGenerate(call) {
      const { result } = await generate(by, requestOf(call), async ({ signal, headers, reply }) => {
        const generated = await call.model.doGenerate(paramsOf(call, signal, headers));
        for (const part of generated.content) addPart(reply, part);
        reply.used = figuresOf(generated.usage);
        return generated;
      });
      return result;
    },
    wrapStream: (call) =>
      stream<StreamPart, Streamed>(
        by,
        requestOf(call),
        ({ signal, headers }) => call.model.doStream(paramsOf(call, signal, headers)),
        { holdText, add: addPart },
      ),
  };
  const model =
    typeof given === "string" ? (globalThis.AI_SDK_DEFAULT_PROVIDER ?? gateway).languageModel(given) : given;
  const wrapped = wrapLanguageModel({ model: model as ModelCall["model"], middleware });
  // Version 7 converts models of other versions here. Version 6 does not, and would misread them.
  if (wrapped.specificationVersion === "v3" && model.specificationVersion !== "v3") {
    const age = model.specificationVersion < "v3" ? "predates AI SDK 6" : "needs a later version of `ai` than 6";
    throw new ChecksixError(`This model's provider ${age}.`);
  }
  return wrapped;
}

/**
 * Wraps the options of `generateText` or `streamText`. Given a client, the call is a run of its own. A denied
 * tool call is an error that the model sees; a halt ends the loop with a `HaltedError`.
 */
export function supervised<Options extends CallOptions>(
  by: Supervisor,
  options: Options,
  adapter: AdapterOptions = {},
): Options {
  const supervision = (Task.enclosing(by) ?? new Task(adapter.conversation)).member(by);
  const { signal } = supervision.ended;
  const { model, tools, abortSignal, stopWhen = () => true, prepareStep } = options;
  const named = Object.entries(tools ?? {});
  const runHere = named.flatMap(([name, { execute }]) => (execute ? [name] : []));
  const wrap = (given: LanguageModel) => supervisedModel(supervision, given, runHere, adapter);
  // In the last step that the loop allows, nothing else would notice that a tool met a halt.
  const throwIfHalted = () => signal.throwIfAborted();
  return {
    ...options,
    model: wrap(model),
    tools: tools && Object.fromEntries(named.map(([name, tool]) => [name, supervisedTool(supervision, name, tool)])),
    abortSignal: either(signal, abortSignal),
    stopWhen: [throwIfHalted, stopWhen].flat(),
    prepareStep:
      prepareStep &&
      (async (context: never) => {
        const step = (await prepareStep(context)) as Partial<CallOptions> | undefined;
        const keepsModel = step?.model === undefined || step.model === (context as CallOptions).model;
        return keepsModel ? step : { ...step, model: wrap(step.model as LanguageModel) };
      }),
  };
}
