// For requests in which no model speaks.
import { ownField, readJsonOr } from "@/lib/base/json";
import { asBuffer } from "@/lib/base/pool/bytes";
import { defineTask } from "@/lib/base/pool/task";
import { withoutChecksixKeys } from "@/lib/features/fleet/upstreams/provider-key";
import { MAX_NAME_LENGTH } from "@/lib/rules/fields";

export default defineTask("read-passing", (body: Uint8Array): { masked: Uint8Array; model?: string } => {
  const text = withoutChecksixKeys(asBuffer(body).toString());
  const model = ownField(readJsonOr(text, null), "model");
  return { masked: Buffer.from(text), model: typeof model === "string" ? model.slice(0, MAX_NAME_LENGTH) : undefined };
});
