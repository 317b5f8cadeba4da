// For bodies in which no model speaks, which pass with only the other side's keys masked.
import { asBuffer } from "@/lib/base/pool/bytes";
import { defineTask } from "@/lib/base/pool/task";
import { maskedAnswer, withoutChecksixKeys } from "./provider-key";

type Passing = { request: Uint8Array } | { answer: Uint8Array; providerKey: string | undefined };

export default defineTask(
  "mask-keys",
  (passing: Passing): Uint8Array =>
    Buffer.from(
      "request" in passing
        ? withoutChecksixKeys(asBuffer(passing.request).toString())
        : maskedAnswer(asBuffer(passing.answer).toString(), passing.providerKey),
    ),
);
