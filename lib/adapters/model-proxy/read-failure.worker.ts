import { ownField, readJsonOr } from "@/lib/base/json";
import { asBuffer } from "@/lib/base/pool/bytes";
import { defineTask } from "@/lib/base/pool/task";
import { errorIn } from "@/lib/formats/providers/reply";
import type { Policy } from "@/lib/rules/policy/schema";
import { Passage } from "@/lib/rules/text/passage";

const MAX_READ_CHARS = 64 * 1024;
const MAX_KEPT_CHARS = 500;
/** Such as `v1beta` or `openai`. */
const MAX_PLAIN_SEGMENT_LENGTH = 6;
const HIDDEN = "[address]";

/** The words in an error's body or in a stream's last frame. A page of HTML has none worth keeping. */
function causeIn(body: Uint8Array): string {
  const text = asBuffer(body).toString();
  const data = readJsonOr(text, null) ?? readJsonOr(text.split(/^data: /m).at(-1) ?? "", null);
  const error = errorIn(ownField(data, "response") ?? data);
  const cause = ownField(error, "message") ?? error;
  return typeof cause === "string" ? cause : "";
}

/** Viewers read the note, and an upstream's address can be a secret. */
function withoutAddress(text: string, { hostname, pathname }: URL): string {
  const parts = [hostname, ...pathname.split("/").filter((part) => part.length > MAX_PLAIN_SEGMENT_LENGTH)];
  return parts.reduce((rest, part) => rest.replaceAll(part, HIDDEN), text.replaceAll(/https?:\/\/\S+/gi, HIDDEN));
}

/** A provider's error may quote the request, so it is masked before it is cut and stored. */
export default defineTask(
  "read-failure",
  ({ told, patterns, baseUrl }: { told: string | Uint8Array; patterns: Policy["patterns"]; baseUrl: string }) => {
    const cause = typeof told === "string" ? told : causeIn(told);
    const passage = new Passage("note", withoutAddress(cause.slice(0, MAX_READ_CHARS), new URL(baseUrl)), { patterns });
    return String(passage.masked(passage.secrets.concat(passage.personalData))).slice(0, MAX_KEPT_CHARS);
  },
);
