import { type JsonObject, writeJson } from "@/lib/base/json";
import { defineTask } from "@/lib/base/pool/task";
import { parseJson } from "@/lib/base/wire/body";
import { PROTOCOLS, type ProtocolName } from "@/lib/formats/providers/protocols";

interface Noting {
  protocol: ProtocolName;
  /** A request that has been read before. */
  body: Uint8Array;
  note: string;
}

export default defineTask("add-note", ({ protocol, body, note }: Noting): Uint8Array => {
  const request = parseJson(body) as JsonObject;
  return Buffer.from(writeJson({ ...request, ...PROTOCOLS[protocol].withMessage?.(request, note) }));
});
