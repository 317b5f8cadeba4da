// OTLP's logs, with only the fields that are used. In protobuf, since Datadog takes nothing else.
import protobuf from "protobufjs";
import { z } from "zod";
import { HOUR_MS } from "@/lib/base/time";
import type { FeedEntry } from "./store";

const { root } = protobuf.parse(`
  syntax = "proto3";
  message Request { repeated ResourceLogs resourceLogs = 1; }
  message ResourceLogs { Resource resource = 1; repeated ScopeLogs scopeLogs = 2; }
  message Resource { repeated KeyValue attributes = 1; }
  message ScopeLogs { repeated LogRecord logRecords = 2; }
  message LogRecord {
    fixed64 timeUnixNano = 1;
    int32 severityNumber = 2;
    AnyValue body = 5;
    repeated KeyValue attributes = 6;
    fixed64 observedTimeUnixNano = 11;
  }
  message KeyValue { string key = 1; AnyValue value = 2; }
  message AnyValue { oneof value { string stringValue = 1; int64 intValue = 3; } }
  message Response { PartialSuccess partialSuccess = 1; }
  message PartialSuccess { int64 rejectedLogRecords = 1; }
`);
const [Request, Response] = [root.lookupType("Request"), root.lookupType("Response")];

const INFO = 9;
/** Datadog answers 2xx to a log that is dated 18 hours back, and drops it. */
const MAX_DATED_AGE_MS = 12 * HOUR_MS;

const nanoseconds = (ms: number): string => `${ms}000000`;

const attributesOf = (fields: Record<string, string | number | null>) =>
  Object.entries(fields).flatMap(([key, value]) =>
    value === null ? [] : { key, value: typeof value === "number" ? { intValue: value } : { stringValue: value } },
  );

export function encodeLogs(entries: { entry: FeedEntry; line: string }[], now: number) {
  const logRecords = entries.map(({ entry: { seq, at, kind, actor, agent, outcome }, line }) => ({
    timeUnixNano: now - at > MAX_DATED_AGE_MS ? undefined : nanoseconds(at),
    observedTimeUnixNano: nanoseconds(now),
    severityNumber: INFO,
    body: { stringValue: line },
    attributes: attributesOf({
      "checksix.seq": seq,
      "checksix.kind": kind,
      "checksix.actor": actor,
      "checksix.agent": agent,
      "checksix.outcome": outcome,
    }),
  }));
  const resource = { attributes: attributesOf({ "service.name": "checksix" }) };
  const request = Request.fromObject({ resourceLogs: [{ resource, scopeLogs: [{ logRecords }] }] });
  return new Uint8Array(Request.encode(request).finish());
}

const partialSchema = z.object({ partialSuccess: z.object({ rejectedLogRecords: z.number() }) });

/** How many records a receiver says that it dropped from a request that it took. */
export function rejectedIn(answer: Uint8Array): number {
  try {
    const said = Response.toObject(Response.decode(answer), { longs: Number });
    return partialSchema.safeParse(said).data?.partialSuccess.rejectedLogRecords ?? 0;
  } catch {
    // Some answer success in JSON, or in words.
    return 0;
  }
}
