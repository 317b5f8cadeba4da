import { ownField, readJsonOr, writeJson } from "@/lib/base/json";
import { asBuffer } from "@/lib/base/pool/bytes";
import { defineTask } from "@/lib/base/pool/task";
import { refusalFor } from "./replies";
import { withholding } from "./withhold";

export interface Objection {
  reason: string;
  stop: boolean;
  /** A result is replaced too. */
  withholds?: boolean;
}

/** The answer that refuses an event. Its shape depends on the body, which may be anything. */
export default defineTask("refuse-event", ({ body, reason, stop, withholds }: Objection & { body: Uint8Array }) => {
  const event = readJsonOr(asBuffer(body).toString().trimStart(), null);
  const [name, tool, output] = ["hook_event_name", "tool_name", "tool_response"].map((key) => ownField(event, key));
  const refusal = refusalFor(typeof name === "string" ? name : undefined, reason, { stop });
  const replacement = withholds && name === "PostToolUse" && withholding(String(tool), output);
  return Buffer.from(writeJson({ ...refusal, ...replacement })) as Uint8Array;
});
