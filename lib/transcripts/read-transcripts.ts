import { createHash } from "node:crypto";
import { z } from "zod";
import { parse } from "@/lib/common/parse";
import { invalid, isProblem } from "@/lib/common/problem";
import { jsonRecords } from "@/lib/files/json-records";
import { nameOfFile, streamText } from "@/lib/files/read";
import { nameField } from "@/lib/rules/fields";
import { canonicalJson, isObject, type Json, type JsonObject } from "@/lib/rules/json";
import { type Conversation, toSteps } from "./to-steps";
import { isMessage, nameIn } from "./turns";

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

const MESSAGE_FIELDS = ["messages", "conversation", "items", "input", "output"];
const ID_DIGITS = 12;
const idSchema = z.object({ id: nameField });

function messagesIn(record: JsonObject): Json[] {
  const field = MESSAGE_FIELDS.find((name) => Array.isArray(record[name]));
  if (!field) throw invalid("", 'holds no conversation. Expected {"id": …, "messages": […]} or a list of messages');
  const system = record.system ?? record.instructions;
  const prompt = typeof record.input === "string" ? [{ role: "user", content: record.input }] : [];
  // A Responses request and its answer may stand in one record.
  const answer = field === "input" && Array.isArray(record.output) ? record.output : [];
  return [system ? [{ role: "system", content: system }] : [], prompt, record[field] ?? [], answer].flat();
}

function transcriptOf(value: unknown, file: string, line: number): Transcript | Unreadable {
  try {
    const record = isObject(value) ? value : { messages: value as Json };
    const messages = messagesIn(record);
    // From the content, so that a run with no id of its own is the same run wherever it is read from.
    const digest = () => createHash("sha256").update(canonicalJson(messages)).digest("hex").slice(0, ID_DIGITS);
    const { id } = parse(idSchema, { id: nameIn(record.id) ?? `run-${digest()}` });
    return { id, file, line, record, ...toSteps(id, messages) };
  } catch (error) {
    if (error instanceof RangeError) return { fault: `${file}, line ${line}: is nested too deeply.` };
    if (!isProblem(error)) throw error;
    return { fault: `${file}, line ${line}: ${error.message}.` };
  }
}

/** `file` is for messages. Lines that each hold one message make one conversation together. */
export async function* parseTranscripts(
  text: AsyncIterable<string> | Iterable<string>,
  file: string,
): AsyncGenerator<Transcript | Unreadable> {
  let loose: { line: number; messages: Json[] } | undefined;
  let empty = true;
  for await (const record of jsonRecords(text, (item) => !isMessage(item))) {
    if ("value" in record && Array.isArray(record.value) && record.value.length === 0) continue;
    empty = false;
    if (!("value" in record)) yield { fault: `${file}, line ${record.line}: ${record.fault}.` };
    else if (isMessage(record.value)) {
      loose ??= { line: record.line, messages: [] };
      loose.messages.push(record.value);
    } else yield transcriptOf(record.value, file, record.line);
  }
  if (loose) yield transcriptOf(loose.messages, file, loose.line);
  else if (empty) yield { fault: `${file} holds no transcripts.` };
}

/** One run at a time. A file or line that cannot be read is reported in its place, and the rest is still read. */
export async function* readTranscripts(paths: readonly string[]): AsyncGenerator<Transcript | Unreadable> {
  for (const path of paths) {
    try {
      yield* parseTranscripts(streamText(path), nameOfFile(path));
    } catch (error) {
      if (!isProblem(error)) throw error;
      yield { fault: error.message };
    }
  }
}
