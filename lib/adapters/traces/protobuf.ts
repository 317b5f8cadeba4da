// OTLP's protobuf encoding, with only the fields that are read. Each is named as in its JSON encoding.
import protobuf from "protobufjs";
import type { JsonObject } from "@/lib/base/json";

const { root } = protobuf.parse(`
  syntax = "proto3";
  message Request { repeated ResourceSpans resourceSpans = 1; }
  message ResourceSpans { repeated ScopeSpans scopeSpans = 2; }
  message ScopeSpans { repeated Span spans = 2; }
  message Span {
    bytes traceId = 1;
    bytes spanId = 2;
    int32 kind = 6;
    fixed64 endTimeUnixNano = 8;
    repeated KeyValue attributes = 9;
    repeated Event events = 11;
    SpanStatus status = 15;
  }
  message Event { string name = 2; repeated KeyValue attributes = 3; }
  message SpanStatus { string message = 2; int32 code = 3; }
  message KeyValue { string key = 1; AnyValue value = 2; }
  message AnyValue {
    oneof value {
      string stringValue = 1;
      bool boolValue = 2;
      int64 intValue = 3;
      double doubleValue = 4;
      Values arrayValue = 5;
      Pairs kvlistValue = 6;
    }
  }
  message Values { repeated AnyValue values = 1; }
  message Pairs { repeated KeyValue values = 1; }

  message Response { PartialSuccess partialSuccess = 1; }
  message PartialSuccess { int64 rejectedSpans = 1; string errorMessage = 2; }
  message Status { string message = 2; }
`);

export function decodeExport(bytes: Uint8Array): JsonObject {
  const request = root.lookupType("Request");
  return request.toObject(request.decode(bytes), { longs: String, bytes: String });
}

export const encodeAnswer = (type: "Response" | "Status", fields: object): Uint8Array =>
  root.lookupType(type).encode(fields).finish();
