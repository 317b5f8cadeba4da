// A stream tells each call up to four times: in pieces, as whole arguments, as a whole item, and in the last event.
// A client may act on any of them, so all must agree.
import { z } from "zod";
import { isObject, type Json, type JsonObject, writeJson } from "@/lib/base/json";
import { textIn } from "@/lib/formats/conversation/content";
import { isClientCall, type ToolCall, textsOf } from "@/lib/formats/conversation/item";
import { type Offer, readResponsesItems } from "@/lib/formats/conversation/responses";
import { openAiUsage } from "@/lib/rules/provider-usage";
import { type Frame, type FrameKind, joined, type Piece, Pieces } from "./frame";
import { optionalText, type Reply, type StreamReader, unreadableReply } from "./protocol";
import {
  argumentsKey,
  callKey,
  callsDiffer,
  checkCalls,
  checked,
  checkParts,
  endedEarly,
  replyOf,
  unknownEvent,
} from "./reply";
import { checkItem, itemSchema, type ResponseItem } from "./responses-item";

const place = { output_index: z.int().min(0).nullish(), item_id: optionalText };
const itemEvent = z.object({ ...place, item: itemSchema });
const argumentEvent = z.object({ ...place, command_index: z.int().min(0).optional(), delta: z.string().optional() });
const responseEvent = z.object({ response: z.object({ model: optionalText, output: z.array(itemSchema).nullish() }) });

const saidIn = (items: ResponseItem[]): string => textsOf(readResponsesItems(items), "assistant").join("\n");

const within = (value: Json | undefined, field: string) => (isObject(value) ? value[field] : undefined);

/** The events that spell out a call: the field of theirs that has the whole, and where the item has it. */
const ARGUMENTS: Record<string, { field: string; of(item: ResponseItem, index: number): Json | undefined }> = {
  function_call_arguments: { field: "arguments", of: (item) => item.arguments },
  mcp_call_arguments: { field: "arguments", of: (item) => item.arguments },
  custom_tool_call_input: { field: "input", of: (item) => item.input },
  shell_call_command: { field: "command", of: ({ action }, index) => [within(action, "commands")].flat()[index] },
  apply_patch_call_operation_diff: { field: "diff", of: ({ operation }) => within(operation, "diff") },
};
const ARGUMENT_EVENT = new RegExp(`^response\\.(${Object.keys(ARGUMENTS).join("|")})\\.(added|delta|done)$`);

/** Words, and the progress of tools that OpenAI runs itself. */
const INERT_EVENT = new RegExp(
  `^response\\.(?:${[
    "output_text|output_text\\.annotation|refusal|content_part|audio|audio\\.transcript|compaction",
    "reasoning|reasoning_(?:text|part|summary|summary_part|summary_text)",
    "(?:code_interpreter|file_search|image_generation|mcp|web_search)_call",
    "code_interpreter_call_code|mcp_list_tools|shell_call_output_content",
  ].join("|")})\\.\\w+$`,
);

interface Spelling {
  of(item: ResponseItem): Json | undefined;
  pieces: Piece[];
  wholes: (Json | undefined)[];
}

/** One item, as its events told it. */
interface Streamed {
  opening: ResponseItem;
  done?: ResponseItem;
  spellings: Map<string, Spelling>;
}

/** Whether `whole` could have grown from `part`. */
function begins(part: Json | undefined, whole: Json | undefined): boolean {
  if (part === undefined || part === null || part === "") return true;
  if (typeof part === "string") return typeof whole === "string" && whole.startsWith(part);
  if (typeof part !== "object" || typeof whole !== "object" || whole === null) return part === whole;
  return Object.entries(part).every(([field, inner]) => begins(inner, (whole as JsonObject)[field]));
}

const agree = (one: Json | undefined, other: Json | undefined) => argumentsKey(one ?? "") === argumentsKey(other ?? "");

/** Some servers open a call with `{}`, or with all of it, and then spell it out. Joined, that is no JSON. */
function spelledText({ of, pieces }: Spelling, opening: ResponseItem): string {
  const [opened, rest] = [textIn(of(opening)), joined(pieces)];
  return /^\{.*\}$/s.test(opened) && rest.startsWith("{") ? rest : opened + rest;
}

function spells(spelling: Spelling, opening: ResponseItem, item: ResponseItem): boolean {
  const told = joined(spelling.pieces) === "" ? spelling.wholes : [spelledText(spelling, opening), ...spelling.wholes];
  return told.every((text) => agree(text, spelling.of(item)));
}

/** The texts that are not within another, spacing aside. They differ only if the upstream contradicts itself. */
function distinct(texts: string[]): string[] {
  const bare = texts.map((text) => text.replaceAll(/\s+/g, ""));
  return texts.filter((_, at) => {
    const own = bare[at] ?? "";
    return own !== "" && !bare.some((other, place) => (other === own ? place < at : other.includes(own)));
  });
}

export class ResponsesStream implements StreamReader {
  readonly #pieces = new Pieces();
  readonly #items: Streamed[] = [];
  readonly #byIndex = new Map<unknown, Streamed>();
  readonly #textPieces: Piece[] = [];
  readonly #textWholes = new Map<string, string[]>();
  #response: JsonObject = {};
  #output: ResponseItem[] = [];
  #model: string | undefined;
  #usage: Reply["usage"];
  #calling = false;
  #ended = false;

  constructor(private readonly offer: Offer) {}

  take(frame: Frame): FrameKind {
    const { data } = frame;
    const type = String(data.type ?? "error");
    if (this.#ended) return "dropped";
    this.#usage = openAiUsage(within(data.response, "usage")) ?? this.#usage;
    if (type === "error" || type === "response.failed" || frame.event === "error" || data.error) return "error";
    frame.event &&= type;
    const [, spelled, stage] = ARGUMENT_EVENT.exec(type) ?? [];
    if (type === "keepalive") return "ping";
    if (/^response\.(?:created|queued|in_progress|completed|incomplete)$/.test(type)) this.#takeResponse(frame, type);
    else if (/^response\.output_item\.(?:added|done)$/.test(type)) this.#takeItem(frame, type.endsWith("done"));
    else if (spelled) this.#takeArguments(frame, spelled, stage);
    else if (INERT_EVENT.test(type)) this.#takeWords(frame, type);
    else return unknownEvent(data);
    return this.#calling || this.#ended ? "gated" : "text";
  }

  finish(): void {
    if (!this.#ended) throw endedEarly();
    const { streamed, unmatched } = this.#settled();
    for (const [item, { opening, spellings }] of streamed) {
      const [[call], [opened]] = [this.#callsIn([item]), this.#callsIn([opening])];
      if (opened && (opening.type !== item.type || (call && !this.#opens(opened, call)))) throw callsDiffer();
      if (call && ![...spellings.values()].every((spelling) => spells(spelling, opening, item))) throw callsDiffer();
    }
    // Some servers leave the output out of the last event, which contradicts nothing.
    if (unmatched > 0 && this.#callsIn(this.#output).length > 0) throw callsDiffer();
    checkCalls(this.#settled().calls);
  }

  reply(): Reply {
    const done = this.#items.map(({ opening, done }) => done ?? opening);
    const wholes = [...this.#textWholes.values()].map((texts) => textIn(texts));
    const texts = [saidIn(this.#output), saidIn(done), ...wholes, joined(this.#textPieces)];
    const { names, results = [] } = replyOf(readResponsesItems([...done, ...this.#output]), "", this.#response.id);
    return {
      names,
      // The last event repeats the items.
      results: [...new Map(results.map((result) => [writeJson([result.callId, result.output]), result])).values()],
      model: this.#model,
      text: distinct(texts).join("\n"),
      calls: this.#settled(({ id, tool }) => `${id} ${tool}`).calls,
      usage: this.#usage,
      usageIsPartial: !this.#ended,
      writtenChars: this.#pieces.writtenChars,
    };
  }

  #callsIn(items: ResponseItem[]): ToolCall[] {
    return readResponsesItems(items, this.offer).filter(isClientCall);
  }

  #opens(opened: ToolCall, call: ToolCall): boolean {
    const sameTool = opened.tool === "" || opened.tool === call.tool;
    return (
      sameTool &&
      (begins(opened.args, call.args) || argumentsKey(opened.args) === "{}" || agree(opened.args, call.args))
    );
  }

  /** Each streamed item at its fullest, all the calls, and how many of the streamed ones the last event lacks. */
  #settled(keyOf = callKey) {
    const left = this.#output.filter((item) => this.#callsIn([item]).length > 0);
    let unmatched = 0;
    const streamed = this.#items.map((told): [ResponseItem, Streamed] => {
      const item = told.done ?? this.#spelledOut(told);
      const [call] = this.#callsIn([item]);
      if (!call) return [item, told];
      const isRepeat = (other: ToolCall) => other.id === call.id && (!told.done || keyOf(other) === keyOf(call));
      const at = left.findIndex((other) => other.type === item.type && this.#callsIn([other]).some(isRepeat));
      if (at < 0) unmatched++;
      return [(at < 0 ? undefined : left.splice(at, 1)[0]) ?? item, told];
    });
    return { streamed, unmatched, calls: this.#callsIn([...streamed.map(([item]) => item), ...left]) };
  }

  #spelledOut({ opening, spellings }: Streamed): ResponseItem {
    const spelled = (field: string) => {
      const spelling = spellings.get(`${field} 0`);
      return spelling ? (spelling.wholes.at(-1) ?? spelledText(spelling, opening)) : opening[field];
    };
    return { ...opening, arguments: spelled("arguments"), input: spelled("input") };
  }

  #takeResponse(frame: Frame, type: string): void {
    const { response } = checked(responseEvent, frame.data);
    const output = response.output ?? [];
    output.forEach(checkItem);
    this.#response = response;
    this.#model = response.model ?? this.#model;
    this.#ended = type === "response.completed" || type === "response.incomplete";
    if (this.#ended) this.#output = output;
    else if (this.#callsIn(output).length > 0)
      throw unreadableReply("a response that has not ended holds a tool call.");
    else this.#keepWhole(type, saidIn(output));
  }

  #takeItem(frame: Frame, isDone: boolean): void {
    const { output_index: index, item } = checked(itemEvent, frame.data);
    checkItem(item);
    this.#calling ||= this.#callsIn([item]).length > 0;
    const earlier = this.#byIndex.get(index);
    if (!isDone) this.#keepWhole("opening", saidIn([item]));
    if (isDone && earlier && !earlier.done) earlier.done = item;
    else {
      const streamed = { opening: item, done: isDone ? item : undefined, spellings: new Map() };
      const at = this.#items.push(streamed) - 1;
      for (const field of isDone ? [] : ["arguments", "input"])
        this.#pieces.add(frame, item, field, `${at} ${field} 0`);
      this.#byIndex.set(index, streamed);
    }
  }

  #takeArguments(frame: Frame, name: string, stage: string | undefined): void {
    const { output_index: index, item_id: id, command_index: command = 0 } = checked(argumentEvent, frame.data);
    const [streamed, argument] = [this.#byIndex.get(index), ARGUMENTS[name]];
    const isAnother = ({ opening }: Streamed) => opening.id === id && opening.id !== streamed?.opening.id;
    if (!streamed || !argument || (id && this.#items.some(isAnother)) || (stage !== "done" && streamed.done))
      throw unreadableReply("the events of a tool call are out of order.");
    const { opening, spellings } = streamed;
    const [{ field, of }, key] = [argument, `${argument.field} ${command}`];
    const channel = `${this.#items.lastIndexOf(streamed)} ${key}`;
    const whole = (item: ResponseItem) => of(item, command);
    const spelling: Spelling = spellings.get(key) ?? { of: whole, pieces: [], wholes: [] };
    spellings.set(key, spelling);
    if (stage === "done") {
      // A client may run the call at each of these, so it gets only the first.
      frame.dropped = spelling.wholes.push(frame.data[field]) > 1;
      if (frame.data.name && frame.data.name !== opening.name) throw callsDiffer();
      return;
    }
    spelling.pieces.push(this.#pieces.add(frame, frame.data, stage === "added" ? field : "delta", channel));
  }

  #takeWords(frame: Frame, type: string): void {
    const { output_index, content_index, summary_index, command_index, delta, part, text, refusal } = frame.data;
    const channel =
      output_index === undefined ? type : [output_index, content_index, summary_index, command_index].join();
    const isSaid = /^response\.(?:output_text|refusal|audio\.transcript)\./.test(type);
    const isSaidPart = isObject(part) && (part.type === "output_text" || part.type === "refusal");
    if (type.startsWith("response.content_part.")) checkParts(part);
    if (isObject(delta)) this.#pieces.addAll(frame, delta, channel);
    else if (typeof delta === "string") {
      // Sound is no writing.
      if (type === "response.audio.delta") return;
      const piece = this.#pieces.add(frame, frame.data, "delta", channel, type);
      if (isSaid) this.#textPieces.push(piece);
    } else if (isObject(part) && type.endsWith(".added")) {
      const piece = this.#pieces.add(frame, part, part.type === "refusal" ? "refusal" : "text", channel);
      if (isSaidPart) this.#textPieces.push(piece);
    } else if (isSaid || isSaidPart) this.#keepWhole(type, textIn(text ?? refusal ?? part));
  }

  #keepWhole(source: string, text: string): void {
    if (!this.#textWholes.get(source)?.push(text)) this.#textWholes.set(source, [text]);
  }
}
