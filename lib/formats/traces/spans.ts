// The spans of an OTLP export, in the shape of its JSON encoding. Only what is said of GenAI is kept.
import { exactNumber, isObject, type Json, type JsonObject } from "@/lib/base/json";
import { nameIn } from "@/lib/formats/conversation/reading";

export interface Span {
  /** In lower-case hex. Empty where the span has none that is valid. */
  trace: string;
  id: string;
  endedAt: number;
  /** It stands for a call to another service. */
  isClient: boolean;
  /** Present if it failed. */
  error?: string;
  /** By their names after `gen_ai.`. */
  attributes: Map<string, Json>;
}

const PREFIX = "gen_ai.";
const NANOSECONDS_IN_MS = 1e6;
/** Content may be on this event, and not on its span. */
const DETAILS_EVENT = "gen_ai.client.inference.operation.details";

const objectsIn = (list: Json | undefined): JsonObject[] => (Array.isArray(list) ? list.filter(isObject) : []);

const pairsIn = (list: Json | undefined, keeps = (_key: string) => true): [string, Json][] =>
  objectsIn(list).flatMap(({ key, value }) => (keeps(nameIn(key)) ? [[nameIn(key), plain(value)]] : []));

function plain(value: Json | undefined): Json {
  if (!isObject(value)) return null;
  const { stringValue, boolValue, intValue, doubleValue, arrayValue, kvlistValue } = value;
  if (isObject(arrayValue)) return objectsIn(arrayValue.values).map(plain);
  if (isObject(kvlistValue)) return Object.fromEntries(pairsIn(kvlistValue.values));
  if (typeof intValue === "string") return /^-?\d{1,19}$/.test(intValue) ? exactNumber(intValue) : intValue;
  const isUnwritable = typeof doubleValue === "number" && !Number.isFinite(doubleValue);
  return stringValue ?? boolValue ?? intValue ?? (isUnwritable ? String(doubleValue) : doubleValue) ?? null;
}

/** The specification says hex. Protobuf's own JSON has base64. */
function idIn(value: Json | undefined, bytes: number): string {
  const text = nameIn(value);
  const id = Buffer.from(text, text.length === 2 * bytes ? "hex" : "base64");
  return id.length === bytes && id.some(Boolean) ? id.toString("hex") : "";
}

function spanOf({ traceId, spanId, kind, endTimeUnixNano, attributes, events, status }: JsonObject): Span {
  const details = objectsIn(events).filter(({ name }) => name === DETAILS_EVENT);
  const keeps = (key: string) => key.startsWith(PREFIX) || key === "error.type";
  const pairs = [...details.map((event) => event.attributes), attributes].flatMap((list) => pairsIn(list, keeps));
  const errorType = pairs.find(([key]) => !key.startsWith(PREFIX))?.[1];
  const { code, message } = isObject(status) ? status : ({} as JsonObject);
  const failed = code === 2 || code === "STATUS_CODE_ERROR" || Boolean(errorType);
  return {
    trace: idIn(traceId, 16),
    id: idIn(spanId, 8),
    endedAt: Number(nameIn(endTimeUnixNano)) / NANOSECONDS_IN_MS || 0,
    isClient: kind === 3 || kind === "SPAN_KIND_CLIENT",
    error: failed ? nameIn(message) || nameIn(errorType) : undefined,
    attributes: new Map(
      pairs.flatMap(([key, value]) =>
        key.startsWith(PREFIX) && value !== null ? [[key.slice(PREFIX.length), value]] : [],
      ),
    ),
  };
}

export const isExport = (value: unknown): value is JsonObject => isObject(value) && Array.isArray(value.resourceSpans);

export const genAiSpansIn = ({ resourceSpans }: JsonObject): Span[] =>
  objectsIn(resourceSpans)
    .flatMap(({ scopeSpans }) => objectsIn(scopeSpans))
    .flatMap(({ spans }) => objectsIn(spans).map(spanOf))
    .filter(({ attributes }) => attributes.size > 0);
