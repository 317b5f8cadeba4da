import { createHash } from "node:crypto";
import { z } from "zod";
import { jsonRecords } from "@/lib/base/files/json-records";
import { type Input, openInput } from "@/lib/base/files/read";
import { canonicalJson, isObject, type Json, type JsonObject } from "@/lib/base/json";
import { parse } from "@/lib/base/parse";
import { isProblem } from "@/lib/base/problem";
import { isMessage } from "@/lib/formats/conversation/formats";
import { nameIn } from "@/lib/formats/conversation/reading";
import { isExport } from "@/lib/formats/traces/spans";
import { nameField } from "@/lib/rules/fields";
import { claudeCode } from "./claude-code";
import { codex } from "./codex";
import { partsOf } from "./record";
import { Turns } from "./session";
import { type Conversation, toSteps } from "./to-steps";
import { TraceFile } from "./trace-file";

export interface Transcript extends Conversation {
  id: string;
  file: string;
  line: number;
  /** The record that the run came from, with its other fields, such as `success`. */
  record: JsonObject;
  fault?: never;
}

/** Something that could not be read. It names the file, and the line if there is one. */
export type Unreadable = { fault: string };

const SESSION_FORMATS = [claudeCode, codex];
const ID_DIGITS = 12;
const idSchema = z.object({ id: nameField });

/** The run, and a fault for each part of the record that it leaves out. */
function transcriptOf(value: unknown, file: string, line: number, conversation?: string): (Transcript | Unreadable)[] {
  const fault = (cause: string) => ({ fault: `${file}, line ${line}: ${cause}.` });
  try {
    const record: JsonObject = isObject(value) ? value : { messages: Array.isArray(value) ? value : undefined };
    const { messages, charged, unread } = partsOf(record);
    // From the content, so that a run with no id of its own is the same run wherever it is read from.
    const digest = () => createHash("sha256").update(canonicalJson(messages)).digest("hex").slice(0, ID_DIGITS);
    const faults = unread.map((field) => fault(`\`${field}\` was not read, and may hold more of the conversation`));
    if (messages.length === 0 && faults.length > 0) return faults;
    const { id } = parse(idSchema, { id: nameIn(record.id) || `run-${digest()}` });
    return [{ id, file, line, record, ...toSteps(id, charged, conversation) }, ...faults];
  } catch (error) {
    if (error instanceof RangeError) return [fault("is nested too deeply")];
    if (!isProblem(error)) throw error;
    return [fault(error.message)];
  }
}

/** Lines that each hold one message make one conversation together. So do a session's lines, and a trace's spans. */
export async function* parseTranscripts(input: Input): AsyncGenerator<Transcript | Unreadable> {
  const file = input.name;
  const [turns, traces] = [new Turns(), new TraceFile()];
  const sessions = SESSION_FORMATS.map(({ recognises, open }) => ({ recognises, read: open(turns) }));
  const endedTurns = () =>
    turns.ended
      .splice(0)
      .flatMap(({ line, thread, ...turn }) => transcriptOf(turn, file, line, nameField.safeParse(thread.trim()).data));
  const faultAt = (line: number, fault: string) => ({ fault: `${file}, line ${line}: ${fault}.` });
  let loose: { line: number; messages: Json[] } | undefined;

  function read(value: unknown, line: number): (Transcript | Unreadable)[] {
    if (isExport(value)) return traces.add(value, line).map((fault) => faultAt(line, fault));
    if (isMessage(value)) {
      loose ??= { line, messages: [] };
      loose.messages.push(value);
      return [];
    }
    const session = isObject(value) && sessions.find(({ recognises }) => recognises(value));
    if (!session) return Array.isArray(value) && value.length === 0 ? [] : transcriptOf(value, file, line);
    session.read(value, line);
    return endedTurns();
  }

  async function* results(): AsyncGenerator<Transcript | Unreadable> {
    for await (const record of jsonRecords(input, (item) => !isMessage(item)))
      yield* "value" in record ? read(record.value, record.line) : [faultAt(record.line, record.fault)];
    turns.endAll();
    yield* endedTurns();
    if (loose) yield* transcriptOf(loose.messages, file, loose.line);
    for (const { faults, ...run } of traces.runs())
      yield* [{ ...run, file, record: {} }, ...faults.map((fault) => faultAt(run.line, fault))];
  }

  let empty = true;
  for await (const result of results()) {
    empty = false;
    yield result;
  }
  if (empty) yield { fault: `${file} holds no transcripts.` };
}

/** One run at a time. A file or line that cannot be read is reported in its place, and the rest is still read. */
export async function* readTranscripts(paths: readonly string[]): AsyncGenerator<Transcript | Unreadable> {
  for (const path of paths) {
    try {
      yield* parseTranscripts(openInput(path));
    } catch (error) {
      if (!isProblem(error)) throw error;
      yield { fault: error.message };
    }
  }
}
