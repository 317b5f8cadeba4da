import { ownField, readJsonOr } from "@/lib/base/json";
import { asBuffer } from "@/lib/base/pool/bytes";
import { defineTask } from "@/lib/base/pool/task";
import { errorIn } from "@/lib/formats/providers/reply";
import type { Policy } from "@/lib/rules/policy/schema";
import { Passage } from "@/lib/rules/text/passage";

const MAX_READ_CHARS = 64 * 1024;
const MAX_KEPT_CHARS = 500;

/** The words in an error's body or in a stream's last frame. A page of HTML has none worth keeping. */
function causeIn(body: Uint8Array): string {
  const text = asBuffer(body).toString();
  const data = readJsonOr(text, null) ?? readJsonOr(text.split(/^data: /m).at(-1) ?? "", null);
  const error = errorIn(ownField(data, "response") ?? data);
  const cause = ownField(error, "message") ?? error;
  return typeof cause === "string" ? cause : "";
}

/** A provider's error may quote the request, so it is masked before it is cut and stored. */
export default defineTask(
  "read-failure",
  ({ told, patterns }: { told: string | Uint8Array; patterns: Policy["patterns"] }) => {
    const cause = typeof told === "string" ? told : causeIn(told);
    const passage = new Passage("note", cause.slice(0, MAX_READ_CHARS), { patterns });
    return String(passage.masked(passage.secrets.concat(passage.personalData))).slice(0, MAX_KEPT_CHARS);
  },
);
