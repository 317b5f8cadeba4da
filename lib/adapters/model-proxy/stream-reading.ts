import { StringDecoder } from "node:string_decoder";
import { createParser, type EventSourceMessage } from "eventsource-parser";
import { isObject, writeJson } from "@/lib/base/json";
import { asBuffer } from "@/lib/base/pool/bytes";
import { maskedAnswer, SplitKeyMask, withoutProviderKey } from "@/lib/features/fleet/upstreams/provider-key";
import type { Frame } from "@/lib/formats/providers/frame";
import { type StreamReader, unreadableReply, Withheld } from "@/lib/formats/providers/protocol";
import { PROTOCOLS } from "@/lib/formats/providers/protocols";
import { checkSize, errorIn, soundJson, upstreamError } from "@/lib/formats/providers/reply";
import { type Answer, type Question, readOf } from "./read-reply";

const DONE = "[DONE]";

/** Frames are written afresh, so that the client reads exactly what was judged. */
const textOf = ({ event, id }: Partial<Frame>, data: string): string =>
  `${event ? `event: ${event}\n` : ""}${id ? `id: ${id}\n` : ""}data: ${data.replaceAll("\n", "\ndata: ")}\n\n`;

/** An error may come with what the model had written, and a client would take the calls in it for permitted. */
function causeOnly({ event, data }: Frame): string {
  const { type, error, code, message, param, request_id, sequence_number, response } = data;
  const cause = { error, code, message: isObject(message) ? undefined : message, param, request_id, sequence_number };
  if (type === "response.failed" && isObject(response)) {
    const emptied = { ...response, output: [], output_text: undefined };
    return textOf({ event: event && type }, writeJson({ type, response: emptied, ...cause }));
  }
  return textOf({ event: event && "error" }, writeJson({ type: type && "error", ...cause }));
}

export interface StreamOptions {
  question: Question;
  /** A check could stop the text. */
  holdText: boolean;
}

/** How far a stream has gone to the client. */
export interface Progress {
  sentFrames: number;
  /** Nothing more can go before its end. */
  isBlocked: boolean;
}

/**
 * The frames of one stream, between the upstream and the client. Once one waits, all that follow do. The same bytes
 * always give the same frames, so a second reading can take over from the first.
 */
export class StreamReading {
  readonly #reader: StreamReader;
  readonly #mask: SplitKeyMask;
  readonly #decoder = new StringDecoder();
  readonly #parser = createParser({ onEvent: (event) => this.#add(event) });
  readonly #waiting: { frame: Frame; given: string; isFree: boolean }[] = [];
  /** All that came, for as long as it holds no event. Some servers send a plain error under the type of a stream. */
  #plain: string | undefined = "";
  #pings = "";
  #taken = 0;
  #holdsBack = false;
  #done = false;
  /** The frame in which the upstream reported an error. */
  #failure: string | undefined;
  #withheld: Withheld | undefined;
  /** At least this much has come of the event that has not ended. */
  openBytes = 0;

  /** `sentFrames` are those that an earlier reading has passed on. */
  constructor(
    private readonly options: StreamOptions,
    private readonly sentFrames?: number,
  ) {
    const { protocol, expects, providerKey } = options.question;
    this.#reader = PROTOCOLS[protocol].readStream(expects);
    this.#mask = new SplitKeyMask(providerKey);
  }

  /** Nothing that follows could change the answer. */
  get hasFailed(): boolean {
    return this.#failure !== undefined || this.#withheld !== undefined;
  }

  get progress(): Progress {
    return { sentFrames: Math.max(this.#taken, this.sentFrames ?? 0), isBlocked: this.#holdsBack || this.hasFailed };
  }

  feed(bytes: Uint8Array): void {
    const text = this.#decoder.write(asBuffer(bytes));
    if (this.#plain !== undefined) this.#plain += text;
    this.openBytes += bytes.length;
    this.#unlessFailed(() => this.#parser.feed(text));
  }

  /** Takes out what may go at once. */
  ready(): string {
    if (this.#withheld) return "";
    const stop = this.#waiting.findIndex(({ frame, isFree }) => !isFree || this.#mask.holds(frame));
    const text = this.#take(stop < 0 ? this.#waiting.length : stop) + this.#pings;
    this.#pings = "";
    return text;
  }

  /** If the upstream reported an error, that frame is all the rest. */
  end({ wasCut }: { wasCut: boolean }): Answer {
    if (!wasCut) this.#unlessFailed(() => this.#finish());
    const ready = this.ready();
    if (wasCut || this.hasFailed) this.#mask.cut();
    const reply = this.#reader.reply();
    this.#unlessFailed(() => checkSize(reply));
    const isWhole = !wasCut && !this.hasFailed;
    const rest = isWhole ? this.#take(this.#waiting.length) + (this.#done ? textOf({}, DONE) : "") : this.#failure;
    return {
      reply: readOf(reply, this.options.question),
      body: Buffer.from(ready + (rest ?? "")),
      failed: this.#failure !== undefined,
      withheld: this.#withheld && { code: this.#withheld.code, message: this.#withheld.message },
    };
  }

  #unlessFailed(read: () => void): void {
    try {
      if (!this.hasFailed) read();
    } catch (error) {
      if (!(error instanceof Withheld)) throw error;
      this.#withheld = error;
    }
  }

  #finish(): void {
    this.#parser.feed(`${this.#decoder.end()}\n\n`);
    const error = this.#plain && errorIn(soundJson(maskedAnswer(this.#plain, this.options.question.providerKey)));
    if (error) throw upstreamError(error);
    if (!this.#failure) this.#reader.finish(this.#done);
  }

  #add({ event, id, data: written }: EventSourceMessage): void {
    const { providerKey } = this.options.question;
    [this.#plain, this.openBytes] = [undefined, 0];
    if (this.#done || this.#failure || written === "") return;
    this.#done = written.trim() === DONE;
    if (this.#done) return;
    const given = maskedAnswer(written, providerKey);
    const data = soundJson(given);
    if (!isObject(data))
      throw event === "error" ? upstreamError(given) : unreadableReply("an event is no JSON object.");
    const named = (name?: string) => name && withoutProviderKey(name, providerKey);
    const frame: Frame = { event: named(event), id: named(id), data, pieces: [] };
    const kind = this.#reader.take(frame);
    this.#mask.take(frame);
    if (kind === "error") this.#failure = causeOnly(frame);
    else if (kind === "ping") this.#addPing(frame);
    else if (kind !== "dropped") {
      const isFree = kind === "text" && !this.options.holdText;
      this.#waiting.push({ frame, given, isFree });
      this.#holdsBack ||= !isFree;
    }
  }

  /** A second reading cannot tell which have been passed on, and the proxy sends pings of its own. */
  #addPing({ event, data: { type, sequence_number } }: Frame): void {
    if (this.sentFrames === undefined) this.#pings += textOf({ event }, writeJson({ type, sequence_number }));
  }

  #take(count: number): string {
    const alreadySent = Math.max(0, (this.sentFrames ?? 0) - this.#taken);
    this.#taken += count;
    return this.#waiting
      .splice(0, count)
      .slice(alreadySent)
      .map(({ frame, given }) => (frame.dropped ? "" : textOf(frame, frame.edited ? writeJson(frame.data) : given)))
      .join("");
  }
}
