import { gunzipSync } from "node:zlib";
import { type Keying, MemoKeys } from "@/lib/adapters/memo-keys";
import { isObject, type JsonObject, readJson } from "@/lib/base/json";
import { type Packed, pack, paged } from "@/lib/base/pool/packed";
import { defineTask } from "@/lib/base/pool/task";
import { codeOf, Problem } from "@/lib/base/problem";
import { genAiSpansIn } from "@/lib/formats/traces/spans";
import { type Trace, Traces } from "@/lib/formats/traces/traces";
import { decodeExport } from "./protobuf";

/** A batch holds hundreds of spans, and each repeats its conversation. */
export const MAX_EXPORT_BYTES = 64 * 1024 * 1024;
/** Of one trace in one export. */
const MAX_SIGHTINGS = 20_000;

export interface Export {
  body: Uint8Array;
  isProtobuf: boolean;
  isGzipped: boolean;
}

export interface SentTrace {
  run: string;
  /** Of its messages, calls and results, with a space between. */
  keys: string;
  spans: number;
  trace: Packed<Trace>;
}

function inflated(body: Uint8Array): Uint8Array {
  try {
    return gunzipSync(body, { maxOutputLength: MAX_EXPORT_BYTES });
  } catch (error) {
    if (codeOf(error) !== "ERR_BUFFER_TOO_LARGE") throw new Problem(400, "malformed_gzip", "The body is not gzip.");
    throw new Problem(413, "body_too_large", `Unzipped, the body is over the limit of ${MAX_EXPORT_BYTES} bytes.`);
  }
}

function decodeJson(bytes: Uint8Array): JsonObject {
  const value = readJson(new TextDecoder("utf-8", { fatal: true }).decode(bytes));
  const isEmpty = isObject(value) && Object.keys(value).length === 0;
  if (isObject(value) && (isEmpty || Array.isArray(value.resourceSpans))) return value;
  throw new TypeError();
}

/** A parser's own message may quote the body. */
function spansIn(bytes: Uint8Array, isProtobuf: boolean) {
  try {
    return genAiSpansIn(isProtobuf ? decodeExport(bytes) : decodeJson(bytes));
  } catch {
    const form = isProtobuf ? "protobuf" : "JSON, with a list of `resourceSpans`";
    throw new Problem(400, "malformed_traces", `The body is not an OTLP export of traces in ${form}.`);
  }
}

export default defineTask("read-export", ({ body, isProtobuf, isGzipped, keying }: Export & { keying: Keying }) => {
  const [bytes, keys] = [isGzipped ? inflated(body) : body, new MemoKeys(keying)];
  const [traces, spansOf] = [new Traces((text) => keys.keyOf("trace", text)), new Map<string, number>()];
  const rejected = { spans: 0, cause: "" };
  const reject = (spans: number, cause: string) => Object.assign(rejected, { spans: rejected.spans + spans, cause });
  for (const span of spansIn(bytes, isProtobuf)) {
    const fault = traces.add(span);
    if (fault) reject(1, fault);
    else spansOf.set(span.trace, (spansOf.get(span.trace) ?? 0) + 1);
  }
  const sent: SentTrace[] = [];
  for (const trace of traces.all()) {
    const [{ run, sightings }, spans] = [trace, spansOf.get(trace.run) ?? 0];
    const said = sightings.filter(({ kind }) => kind !== "model" && kind !== "tool").map(({ key }) => key);
    if (sightings.length > MAX_SIGHTINGS) reject(spans, `The trace ${run} has over ${MAX_SIGHTINGS} messages`);
    else sent.push({ run, spans, keys: said.join(" "), trace: pack(trace) });
  }
  return { traces: paged(sent), bytes: bytes.length, rejected };
});
