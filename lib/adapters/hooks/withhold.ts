// What the model gets in place of a refused result. The shim shares this file, so it imports nothing heavy.
import type { Json, JsonObject } from "@/lib/base/json";

export const NOTICE = "[Withheld by Checksix]";

/** The fields that hold an enum in Claude Code's `sdk-tools.d.ts`, and others that are named like them. */
const ENUM_FIELD =
  /(?:^|_|(?<=[a-z])(?=[A-Z]))(?:[Tt]ype|[Mm]ode|[Ss]tatus|[Ss]tate|[Kk]ind|[Aa]ction|[Mm]ethod|[Oo]utcome|[Ll]evel|[Rr]eason)$|^(?:severity|verdict|rail|rel|role|scope|notText|unanswered|folder_audience)$/;
/** At most three words, so that neither a sentence nor a number passes for one. */
const ENUM_VALUE = /^(?:[a-z]{1,12}(?:\d\d?[a-z]{0,2})?(?:[_/-](?!$)|$)){1,3}$/i;
const FIELD_NAME = /^[a-z][a-z_]{0,39}(?:\d\d|256|\dh_\w{1,12}|\dm_\w{1,12})?$/i;
/** Counts and sizes are smaller. A larger number may be the very thing that was refused. */
const MAX_KEPT_NUMBER = 1_000_000;

/** Claude Code ignores a replacement that breaks the tool's schema, so the shape stays and all that was said goes. */
function emptied(value: Json | undefined, field = ""): Json {
  if (typeof value === "string") return ENUM_FIELD.test(field) && ENUM_VALUE.test(value) ? value : NOTICE;
  if (typeof value === "number" || typeof value === "bigint")
    return Math.abs(Number(value)) < MAX_KEPT_NUMBER ? value : 0;
  if (typeof value === "boolean") return value && field !== "isImage";
  // A question must have two options.
  if (Array.isArray(value)) return value.slice(0, field === "options" ? 2 : 1).map((item) => emptied(item));
  if (!value) return null;
  const fields = Object.entries(value).filter(([name]) => FIELD_NAME.test(name));
  return Object.fromEntries(fields.map(([name, item]) => [name, emptied(item, name)]));
}

function replacementFor(tool: string, output: Json | undefined): Json {
  const { type, content } = (output ?? {}) as JsonObject;
  if (tool.startsWith("mcp__")) {
    const parts = [{ type: "text", text: NOTICE }];
    return Array.isArray(output) ? parts : Array.isArray(content) ? { content: parts } : NOTICE;
  }
  // The notice would be sent to the provider as an image or a PDF, and refused there.
  if (tool === "Read" && type !== undefined && type !== "text")
    return { type: "text", file: { filePath: NOTICE, content: NOTICE, numLines: 1, startLine: 1, totalLines: 1 } };
  return emptied(output);
}

/** Blocking alone would still show the output to the model. */
export const withholding = (tool: string | undefined, output: Json | undefined) => ({
  hookSpecificOutput: { hookEventName: "PostToolUse", updatedToolOutput: replacementFor(tool ?? "", output) },
});
