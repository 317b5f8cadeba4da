import { shortId } from "@/lib/adapters/memo-keys";
import { asBuffer } from "@/lib/base/pool/bytes";
import { defineTask } from "@/lib/base/pool/task";
import { MAX_BODY_BYTES } from "@/lib/base/wire/body";
import { eventNamedIn } from "./replies";

/** Of an event that could not be read, since a refusal's shape depends on it. A huge one is refused in every shape. */
export default defineTask("event-name", (body: Uint8Array) => {
  const name = body.length > MAX_BODY_BYTES ? undefined : eventNamedIn(asBuffer(body).toString());
  return name && shortId(name);
});
