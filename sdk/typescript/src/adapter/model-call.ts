// One request to a model: what it reads is checked first, a halt cuts it, and its reply is charged however it ends.
import { HaltedError, UnreachableError } from "../errors.js";
import { proxyHeaders, withHeaders } from "../headers.js";
import type { Run } from "../run.js";
import type { Answer } from "../types.js";
import { enclosingTool } from "./handoff.js";
import { History } from "./history.js";
import type { Item } from "./reading.js";
import type { Reply } from "./reply.js";
import { either, endsLoop, type Supervision } from "./supervision.js";

const MAX_HEADER_LENGTH = 4000;

export interface ModelRequest {
  items: Item[];
  /** Names the history that the provider keeps. */
  continues?: string;
  /** The tools whose permits the adapter asks for. Undefined if it does so for all. */
  tools?: string[];
  signal?: AbortSignal;
  newReply(): Reply;
  /** Whether the provider answered, and so charges, although the call failed with this error. */
  wasAnswered?(error: unknown): boolean;
}

/** `headers` tell the model proxy, if the request goes through it, what the adapter reports itself. */
export interface Asking {
  signal: AbortSignal;
  headers: Record<string, string>;
  reply: Reply;
}

export interface StreamReader<Part> {
  holdText?: boolean;
  /** Takes a part into the reply. True if it must wait until the reply is recorded. */
  add(reply: Reply, part: Part): boolean;
  /** A last part, for a reply that has passed. */
  ending?(answer: Answer): Part;
}

/** Reports of replies that were cut short. The run's next call waits for them, so that its budget counts their cost. */
const cutReports = new WeakMap<Run, Promise<unknown>>();

function headersOf(run: Run, tools: string[] | undefined): Record<string, string> {
  const list = tools?.map(encodeURIComponent).join(",") ?? "*";
  return proxyHeaders({ run: run.id, supervised: list.length > MAX_HEADER_LENGTH ? "*" : list || "," });
}

function mayBeProxysHalt(error: unknown): boolean {
  const { status, statusCode, message } = Object(error);
  return (status ?? statusCode) === 403 || String(message).includes("Checksix halted");
}

class ModelCall {
  readonly asking: Asking;
  readonly #run: Run;
  readonly #tool = enclosingTool();
  #reported: Promise<unknown> | undefined;

  constructor(
    private readonly by: Supervision,
    private readonly request: ModelRequest,
    private readonly history: History,
    signal: AbortSignal,
  ) {
    this.#run = by.run;
    const headers = headersOf(by.run, request.tools);
    this.asking = { signal: either(signal, request.signal), headers, reply: request.newReply() };
  }

  /** A provider charges for a request that is aborted, or whose answer is unreadable, and not for one that it refuses. */
  async ask<Result>(send: (asking: Asking) => PromiseLike<Result>): Promise<Result> {
    const { signal, headers } = this.asking;
    signal.throwIfAborted();
    try {
      return await withHeaders(headers, () => send(this.asking));
    } catch (error) {
      if (signal.aborted || this.request.wasAnswered?.(error)) await this.reportCut();
      // The proxy can meet a halt before the signal tells of it. A step then meets it too.
      else if (mayBeProxysHalt(error)) await this.#run.orient("[No reply]");
      throw signal.aborted ? signal.reason : error;
    }
  }

  report(): Promise<Answer> {
    const reported = this.#report();
    this.#reported = reported.catch(() => {});
    return reported;
  }

  /** Reports a reply that was cut short, since it was paid for. It never throws: the call has failed already. */
  reportCut(): Promise<unknown> {
    if (!this.#reported) {
      this.report();
      cutReports.set(this.#run, Promise.all([cutReports.get(this.#run), this.#reported]));
    }
    return this.#reported as Promise<unknown>;
  }

  /** Passes a stream on. Once one part must wait for the record, all that follow do. */
  async relay<Part>(source: ReadableStream<Part>, reader: StreamReader<Part>, pass: (part: Part) => void) {
    const { signal, reply } = this.asking;
    const parts = source.getReader();
    const held: Part[] = [];
    let cancelled: Promise<void> | undefined;
    const cut = () => {
      // At once, so that the report is ahead of whatever the caller does next.
      this.reportCut();
      cancelled = parts.cancel(signal.reason).catch(() => {});
    };
    if (signal.aborted) cut();
    signal.addEventListener("abort", cut);
    try {
      for (let next = await parts.read(); !next.done; next = await parts.read()) {
        const waits = reader.add(reply, next.value) || reader.holdText || held.length > 0;
        if (waits) held.push(next.value);
        else pass(next.value);
      }
      // A reply that was cut short may have been refused, so the parts that were held back are dropped.
      signal.throwIfAborted();
      const answer = await this.report();
      for (const part of reader.ending ? [...held, reader.ending(answer)] : held) pass(part);
    } catch (error) {
      await Promise.all([this.reportCut(), cancelled]);
      throw signal.aborted ? signal.reason : error;
    } finally {
      signal.removeEventListener("abort", cut);
    }
  }

  /** A reply is charged even if what its provider found is refused. */
  async #report(): Promise<Answer> {
    try {
      for (const found of this.asking.reply.found)
        await this.#run.observe(found, { source: { kind: "EXTERNAL", channel: "tool" } });
    } catch (error) {
      await this.#reportWords();
      throw error;
    }
    return this.#reportWords();
  }

  async #reportWords(): Promise<Answer> {
    const run = this.#run;
    const { text, calls, isAnswer, usage, provider, model } = this.asking.reply;
    const supervised = calls.filter(({ tool }) => this.request.tools?.includes(tool) ?? true);
    const reply = this.history.place(this.asking.reply, supervised);
    const [details, toolCalls] = [
      { id: crypto.randomUUID(), provider, model, usage, reply },
      calls.map(({ tool }) => tool),
    ];
    const send = () => (isAnswer ? run.respond(text, details) : run.orient(text || { toolCalls }, details));
    const wasRunning = !run.signal.aborted;
    try {
      const answer = await send();
      if (text !== "") this.by.reading.wrote(text, answer.seq);
      if (isAnswer && this.#tool && this.#tool.giver.agent !== this.by.agent) this.#tool.answerSeq = answer.seq;
      return answer;
    } catch (error) {
      // A halt can overtake the step on its way. Sent twice, it is still recorded once.
      const wasOvertaken = wasRunning && error instanceof HaltedError && !error.details.answer;
      if (wasOvertaken && !(error instanceof UnreachableError)) await send().catch(() => {});
      throw error;
    }
  }
}

/** Does the work once its history has passed. */
async function afterReading<Result>(
  by: Supervision,
  { items, continues }: ModelRequest,
  work: (history: History) => Promise<Result>,
): Promise<Result> {
  const history = new History(items, continues, by.knownCalls);
  // A stopped agent asks all the same, since that closes its giver's permit, for which a receipt waits.
  if (by.run.signal.aborted) await by.findAuthors(history).catch(() => {});
  return by.attempt(async () => {
    await cutReports.get(by.run);
    await by.read(history);
    return work(history);
  });
}

/** `ask` fills in the reply. A call to a model changes nothing, so it is repeated after a drill. */
export function generate<Result>(
  by: Supervision,
  request: ModelRequest,
  ask: (asking: Asking) => PromiseLike<Result>,
): Promise<{ result: Result; answer: Answer }> {
  return afterReading(by, request, (history) =>
    by.run.track(async (halted) => {
      const call = new ModelCall(by, request, history, halted);
      return { result: await call.ask(ask), answer: await call.report() };
    }),
  );
}

/** Tool calls and the finish wait until the reply is recorded. */
export function stream<Part, Opened extends { stream: ReadableStream<Part> }>(
  by: Supervision,
  request: ModelRequest,
  open: (asking: Asking) => PromiseLike<Opened>,
  reader: StreamReader<Part>,
): Promise<Opened> {
  return afterReading(by, request, async (history) => {
    const end = by.run.begin();
    const left = new AbortController();
    const call = new ModelCall(by, request, history, either(by.run.signal, left.signal));
    const opened = await call.ask(open).catch((error) => {
      end();
      throw error;
    });
    // There is no backpressure, so a consumer that stops reading cannot keep a halt from being acknowledged.
    const relayed = new ReadableStream<Part>({
      start(controller) {
        call
          .relay(opened.stream, reader, (part) => controller.enqueue(part))
          .then(() => controller.close())
          .catch((error) => controller.error(error))
          .finally(() => {
            end();
            by.rest();
          });
      },
      cancel: (reason) => left.abort(reason),
    });
    return { ...opened, stream: relayed };
  });
}

/** Waits for the first part, since a model that streams by iterator sends its request, and is refused, only then. */
async function openIterator<Part>(parts: AsyncIterable<Part>): Promise<{ stream: ReadableStream<Part> }> {
  const iterator = parts[Symbol.asyncIterator]();
  let first: IteratorResult<Part> | undefined = await iterator.next();
  const stream = new ReadableStream<Part>({
    async pull(controller) {
      const next = first ?? (await iterator.next());
      first = undefined;
      if (next.done) controller.close();
      else controller.enqueue(next.value);
    },
    cancel: async () => void (await iterator.return?.()),
  });
  return { stream };
}

/** The same as `stream`, for a framework that streams by iterator. */
export async function* iterate<Part>(
  by: Supervision,
  request: ModelRequest,
  open: (asking: Asking) => AsyncIterable<Part> | Promise<AsyncIterable<Part>>,
  reader: StreamReader<Part>,
): AsyncGenerator<Part> {
  const opened = await stream(by, request, async (asking) => openIterator(await open(asking)), reader);
  const parts = opened.stream.getReader();
  try {
    for (let next = await parts.read(); !next.done; next = await parts.read()) yield next.value;
  } catch (error) {
    throw endsLoop(error) ? await by.end(error) : error;
  } finally {
    parts.cancel().catch(() => {});
  }
}
