// For answers in which no model speaks.
import { asBuffer } from "@/lib/base/pool/bytes";
import { defineTask } from "@/lib/base/pool/task";
import { maskedAnswer } from "@/lib/features/fleet/upstreams/provider-key";

export default defineTask(
  "mask-answer",
  ({ body, providerKey }: { body: Uint8Array; providerKey?: string }): Uint8Array =>
    Buffer.from(maskedAnswer(asBuffer(body).toString(), providerKey)),
);
