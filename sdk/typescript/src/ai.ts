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
import { type Generated, type Model, type Params, Reply, type Streamed, type StreamPart } from "./ai-reply.js";
import { Checksix } from "./client.js";
import { ChecksixError, DeniedError, HaltedError, UnreachableError } from "./errors.js";
import type { Run } from "./run.js";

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

/** Reports of replies that were cut short. The run's next call waits for them, so that its budget counts their cost. */
const cutReports = new WeakMap<Run, Promise<unknown>>();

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
        const work = (_input: unknown, { signal }: { signal: AbortSignal }) =>
          lastOf(tool.execute?.(input as never, { ...options, abortSignal: either(signal, options.abortSignal) }));
        return this.run.call(name, input, work, { report: reportOfMcp });
      });
    return { ...tool, execute } as ToolSet[string];
  }

  /** The AI SDK shows a tool's error to the model and goes on. Any of ours but a denial or a drill must end the loop. */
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

  /** The AI SDK does not say when its loop fails, so a run that the adapter made is ended after each piece of work. */
  #rest(): void {
    if (this.ownsRun) this.run.end();
  }

  async #observe({ prompt }: Params): Promise<void> {
    await cutReports.get(this.run);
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

  /** A reply is charged even if what its provider found is refused. */
  async #report(model: Model, reply: Reply): Promise<void> {
    try {
      for (const found of reply.found) await this.run.observe(found, { source: { kind: "EXTERNAL", channel: "tool" } });
    } finally {
      await this.#reportWords(model, reply);
    }
  }

  async #reportWords(model: Model, reply: Reply): Promise<void> {
    const { text, toolCalls, isAnswer, usage } = reply;
    // Providers name themselves as "openai.chat" and the like.
    const details = { id: crypto.randomUUID(), provider: model.provider.split(".")[0], model: model.modelId, usage };
    const send = () => (isAnswer ? this.run.respond(text, details) : this.run.orient(text || { toolCalls }, details));
    const wasRunning = !this.run.signal.aborted;
    try {
      await send();
    } catch (error) {
      // A halt can overtake the step on its way. Sent twice, it is still recorded once.
      const wasOvertaken = wasRunning && error instanceof HaltedError && !error.details.answer;
      if (wasOvertaken && !(error instanceof UnreachableError)) await send().catch(() => {});
      throw error;
    }
  }

  /** Reports a reply that was cut short, since it was paid for. It never throws: the call has failed already. */
  #reportCut(model: Model, reply: Reply): Promise<void> {
    const reported = this.#report(model, reply).catch(() => {});
    cutReports.set(this.run, Promise.all([cutReports.get(this.run), reported]));
    return reported;
  }

  /** A provider charges for a request that is aborted, or whose answer is unreadable, and not for one that it refuses. */
  async #ask<Result>(model: Model, reply: Reply, signal: AbortSignal, ask: () => PromiseLike<Result>): Promise<Result> {
    signal.throwIfAborted();
    try {
      return await ask();
    } catch (error) {
      const wasAnswered = APICallError.isInstance(error) && error.statusCode === 200;
      if (signal.aborted || wasAnswered) await this.#reportCut(model, reply);
      throw signal.aborted ? signal.reason : error;
    }
  }

  async #generate(model: Model, params: Params): Promise<Generated> {
    await this.#observe(params);
    const reply = new Reply(params);
    return this.run.track(async (halted) => {
      const abortSignal = either(halted, params.abortSignal);
      const result = await this.#ask(model, reply, abortSignal, () => model.doGenerate({ ...params, abortSignal }));
      for (const part of result.content) reply.add(part);
      reply.used = result.usage;
      await this.#report(model, reply);
      return result;
    });
  }

  async #stream(model: Model, params: Params): Promise<Streamed> {
    await this.#observe(params);
    const end = this.run.begin();
    const signal = either(this.run.signal, params.abortSignal);
    const reply = new Reply(params);
    let result: Streamed;
    try {
      result = await this.#ask(model, reply, signal, () => model.doStream({ ...params, abortSignal: signal }));
    } catch (error) {
      end();
      throw error;
    }
    let reported: Promise<void> | undefined;
    const reportCut = () => {
      reported ??= this.#reportCut(model, reply);
    };
    const { readable, writable } = this.#gate(reply, () => {
      // A reply that was cut short may have been refused, so the parts that were held back are dropped.
      signal.throwIfAborted();
      reported = this.#report(model, reply);
      return reported;
    });
    // At once, so that the report is ahead of whatever the caller does next.
    signal.addEventListener("abort", reportCut);
    // The pipe settles only once the model's stream has ended or been cancelled.
    result.stream
      .pipeTo(writable, { signal })
      .catch(reportCut)
      .then(() => reported)
      .catch(() => {})
      .finally(() => {
        signal.removeEventListener("abort", reportCut);
        end();
        this.#rest();
      });
    return { ...result, stream: readable };
  }

  /** Tool calls and the finish wait until the reply is recorded. Once one part waits, all that follow do. */
  #gate(reply: Reply, report: () => Promise<void>): TransformStream<StreamPart, StreamPart> {
    const held: StreamPart[] = [];
    const transformer: Transformer<StreamPart, StreamPart> = {
      transform: (part, controller) => {
        reply.add(part);
        const waits = this.options.holdText || held.length + reply.toolCalls.length > 0 || part.type === "finish";
        if (waits) held.push(part);
        else controller.enqueue(part);
      },
      flush: async (controller) => {
        await report();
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
