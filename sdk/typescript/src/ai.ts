// The adapter for the Vercel AI SDK. It is a separate entry, so that `ai` is needed only by those who import it.
import {
  gateway,
  type LanguageModel,
  type LanguageModelMiddleware,
  type ToolExecutionOptions,
  type ToolSet,
  wrapLanguageModel,
} from "ai";
import { Checksix } from "./client.js";
import { ChecksixError, DeniedError, HaltedError } from "./errors.js";
import type { Run } from "./run.js";

type ModelCall = Parameters<NonNullable<LanguageModelMiddleware["wrapGenerate"]>>[0];
type Model = ModelCall["model"];
type Params = ModelCall["params"];
type Generated = Awaited<ReturnType<Model["doGenerate"]>>;
type Streamed = Awaited<ReturnType<Model["doStream"]>>;
type StreamPart = Streamed["stream"] extends ReadableStream<infer Part> ? Part : never;
type Callback = (context: never) => unknown;

interface CallOptions {
  model: LanguageModel;
  tools?: ToolSet;
  abortSignal?: AbortSignal;
  stopWhen?: Callback | Callback[];
  prepareStep?: Callback;
}

export interface AdapterOptions {
  /** Keeps streamed text back until it has passed its checks. Set it if the policy can deny or hold a response. */
  holdText?: boolean;
}

/** What each run has been shown, since every call to the model repeats the conversation. */
const shown = new WeakMap<Run, Set<string>>();

const either = (signal: AbortSignal, other: AbortSignal | undefined) =>
  other ? AbortSignal.any([signal, other]) : signal;

const isDrill = (error: unknown): boolean => error instanceof HaltedError && error.drill;

async function lastOf(result: unknown): Promise<unknown> {
  if (typeof result !== "object" || result === null || !(Symbol.asyncIterator in result)) return result;
  let last: unknown;
  for await (last of result as AsyncIterable<unknown>);
  return last;
}

/** One call of `generateText` or `streamText`. */
class Supervision {
  readonly ended = new AbortController();
  readonly #shown: Set<string>;

  constructor(
    private readonly run: Run,
    private readonly ownsRun: boolean,
    private readonly options: AdapterOptions,
  ) {
    this.#shown = shown.get(run) ?? new Set();
    shown.set(run, this.#shown);
    this.#rest();
  }

  model(given: LanguageModel): LanguageModel {
    const model =
      typeof given === "string" ? (globalThis.AI_SDK_DEFAULT_PROVIDER ?? gateway).languageModel(given) : given;
    if (model.specificationVersion !== "v3") throw new ChecksixError("This model's provider predates AI SDK 6.");
    const middleware: LanguageModelMiddleware = {
      specificationVersion: "v3",
      wrapGenerate: ({ params }) => this.#acrossDrills(() => this.#generate(model, params)),
      wrapStream: ({ params }) => this.#acrossDrills(() => this.#stream(model, params)),
    };
    return wrapLanguageModel({ model, middleware });
  }

  tool(name: string, tool: ToolSet[string]): ToolSet[string] {
    if (!tool.execute) return tool;
    const execute = (input: unknown, options: ToolExecutionOptions) =>
      this.#attempt(() => {
        this.#shown.add(`result ${options.toolCallId}`);
        return this.run.call(name, input, (_input, { signal }) =>
          lastOf(tool.execute?.(input as never, { ...options, abortSignal: either(signal, options.abortSignal) })),
        );
      });
    return { ...tool, execute } as ToolSet[string];
  }

  /** A tool's error is shown to the model, which goes on. That suits a denial or a drill, and nothing else of ours. */
  async #attempt<Result>(work: () => Promise<Result>): Promise<Result> {
    try {
      this.ended.signal.throwIfAborted();
      await this.run.sitOutDrill();
      return await work();
    } catch (error) {
      if (error instanceof ChecksixError && !(error instanceof DeniedError) && !isDrill(error)) this.ended.abort(error);
      throw error;
    } finally {
      this.#rest();
    }
  }

  /** A call to the model changes nothing, so unlike a tool it may be repeated after a drill. */
  async #acrossDrills<Result>(work: () => Promise<Result>): Promise<Result> {
    for (;;) {
      try {
        return await this.#attempt(work);
      } catch (error) {
        if (!isDrill(error)) throw error;
      }
    }
  }

  /** Nothing tells an adapter that the loop has failed, so a run of its own is watched only while it works. */
  #rest(): void {
    if (this.ownsRun) this.run.end();
  }

  async #observe({ prompt }: Params): Promise<void> {
    const once = async (key: string, content: string | object, kind: "SELF" | "EXTERNAL", channel: string) => {
      if (content === "" || this.#shown.has(key)) return;
      await this.run.observe(content, { source: { kind, channel } });
      this.#shown.add(key);
    };
    for (const [position, { role, content }] of prompt.entries()) {
      if (role === "system") await once(`system ${content}`, content, "SELF", role);
      else if (role === "user") {
        const text = content.flatMap((part) => (part.type === "text" ? [part.text] : [])).join("\n");
        await once(`${position} ${text}`, text, "EXTERNAL", role);
      } else if (role === "tool") {
        for (const part of content)
          if (part.type === "tool-result") await once(`result ${part.toolCallId}`, part.output, "EXTERNAL", role);
      }
    }
  }

  #report(model: Model, text: string, toolCalls: string[], used: Generated["usage"]): Promise<unknown> {
    const { total: inputTokens, cacheRead: cacheReadTokens, cacheWrite: cacheWriteTokens } = used.inputTokens;
    const usage = { inputTokens, cacheReadTokens, cacheWriteTokens, outputTokens: used.outputTokens.total };
    // Providers name themselves as "openai.chat" and the like.
    const details = { provider: model.provider.split(".")[0], model: model.modelId, usage };
    if (text !== "" && toolCalls.length === 0) return this.run.respond(text, details);
    return this.run.orient(text || { toolCalls }, details);
  }

  async #generate(model: Model, params: Params): Promise<Generated> {
    await this.#observe(params);
    const result = await this.run.track(async (signal) => {
      try {
        return await model.doGenerate({ ...params, abortSignal: either(signal, params.abortSignal) });
      } catch (error) {
        throw signal.aborted ? signal.reason : error;
      }
    });
    const text = result.content.map((part) => (part.type === "text" ? part.text : "")).join("");
    const tools = result.content.flatMap((part) => (part.type === "tool-call" ? [part.toolName] : []));
    await this.#report(model, text, tools, result.usage);
    return result;
  }

  async #stream(model: Model, params: Params): Promise<Streamed> {
    await this.#observe(params);
    const end = this.run.begin();
    const signal = either(this.run.signal, params.abortSignal);
    let result: Streamed;
    try {
      result = await model.doStream({ ...params, abortSignal: signal });
    } catch (error) {
      end();
      throw signal.aborted ? signal.reason : error;
    }
    const { readable, writable } = this.#gate(model);
    // The pipe settles only once the model's stream has ended or been cancelled.
    result.stream
      .pipeTo(writable, { signal })
      .catch(() => {})
      .finally(() => {
        end();
        this.#rest();
      });
    return { ...result, stream: readable };
  }

  /** Tool calls and the finish wait until the reply is recorded. Once one part waits, all that follow do. */
  #gate(model: Model): TransformStream<StreamPart, StreamPart> {
    const [held, tools]: [StreamPart[], string[]] = [[], []];
    let text = "";
    let usage = { inputTokens: {}, outputTokens: {} } as Generated["usage"];
    const transformer: Transformer<StreamPart, StreamPart> = {
      transform: (part, controller) => {
        if (part.type === "text-delta") text += part.delta;
        if (part.type === "tool-call") tools.push(part.toolName);
        if (part.type === "finish") usage = part.usage;
        if (this.options.holdText || held.length + tools.length > 0 || part.type === "finish") held.push(part);
        else controller.enqueue(part);
      },
      flush: async (controller) => {
        await this.#report(model, text, tools, usage);
        for (const part of held) controller.enqueue(part);
      },
    };
    // With no backpressure, a consumer that stops reading cannot keep a halt from being acknowledged.
    return new TransformStream(transformer, undefined, { highWaterMark: Number.POSITIVE_INFINITY });
  }
}

/**
 * Wraps the options of `generateText` or `streamText`. Given a client, the call is a run of its own. A denied
 * tool call is an error that the model sees; a halt ends the loop with a `HaltedError`.
 */
export function supervised<Options extends CallOptions>(
  by: Checksix | Run,
  options: Options,
  adapter: AdapterOptions = {},
): Options {
  const supervision =
    by instanceof Checksix ? new Supervision(by.run(), true, adapter) : new Supervision(by, false, adapter);
  const { signal } = supervision.ended;
  const { model, tools, abortSignal, stopWhen = () => true, prepareStep } = options;
  // In the last step that the loop allows, nothing else would notice that a tool met a halt.
  const throwIfHalted = () => signal.throwIfAborted();
  return {
    ...options,
    model: supervision.model(model),
    tools:
      tools && Object.fromEntries(Object.entries(tools).map(([name, tool]) => [name, supervision.tool(name, tool)])),
    abortSignal: either(signal, abortSignal),
    stopWhen: [throwIfHalted, stopWhen].flat(),
    prepareStep:
      prepareStep &&
      (async (context: never) => {
        const step = (await prepareStep(context)) as Partial<CallOptions> | undefined;
        const keepsModel = step?.model === undefined || step.model === (context as CallOptions).model;
        return keepsModel ? step : { ...step, model: supervision.model(step.model as LanguageModel) };
      }),
  };
}
