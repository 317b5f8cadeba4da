// "Did the tool fail?" Every way in asks here, and records the answer as the act's `ok`, which is what checks read.
import { isObject, type Json, type JsonObject } from "@/lib/base/json";

/** Each of the marks below stands at one end of a text. */
const END_LENGTH = 120;

/** What frameworks write in place of a result, where the protocol has no field for it. "Error rate: 2%" is data. */
const ERROR_OPENING = new RegExp(
  `^(?:${[
    String.raw`error(?:\s*(?:$|[:!,(\[\n])|\.(?!\w)| (?:[-–—\d]|(?:in|on|at|from|while|when|during|with|code|occurred|(?!handling)\w+ing)\b))`,
    "An error occurred while (?:running the tool|parsing tool arguments)",
    String.raw`MCP error -?\d`,
    "<tool_use_error>",
    String.raw`Traceback \(most recent call last\):`,
  ].join("|")})`,
  "i",
);

/** An MCP result that a client has turned into text, as JSON or as Python prints it. */
const MCP_START = /^(?:\{\s*["'](?:_?meta|content|isError)["']:|(?:CallToolResult\()?(?:meta|content)=)/;
const MCP_ERROR_MARK = /^\{\s*"isError": ?true,\s*"content"|[\s,]["']?isError["']?[=:] ?[Tt]rue[\s)]*\}?\s*$/;

/** The provider's own tools, such as Anthropic's `bash_code_execution_result` and OpenAI's shell. */
function builtInFailed(type: string, output: Json | undefined): boolean | undefined {
  if (type === "shell_call_output" && Array.isArray(output))
    return output.some((ran) => isObject(ran) && isObject(ran.outcome) && ran.outcome.exit_code !== 0);
  if (!/_tool_result$/.test(type) || !isObject(output)) return undefined;
  return /_error$/.test(String(output.type)) || (typeof output.return_code === "number" && output.return_code !== 0);
}

function statedIn(envelope: JsonObject, output: Json | undefined): boolean | undefined {
  const { ok, status, error, type } = envelope;
  if (typeof ok === "boolean") return !ok;
  const mark = envelope.is_error ?? envelope.isError;
  if (mark || error || status === "failed" || status === "error") return true;
  // Elsewhere `completed` speaks of the item, and frameworks put it on errors too.
  const completed = status === "completed" && (type === "tool_result" || type === "apply_patch_call_output");
  return mark === false || completed ? false : builtInFailed(String(type), output);
}

function announcedIn(output: Json | undefined): boolean {
  if (Array.isArray(output)) return isObject(output[0]) && "type" in output[0] && announcedIn(output[0].text);
  if (isObject(output)) return Array.isArray(output.content) && output.isError === true;
  if (typeof output !== "string") return false;
  const start = output.trimStart().slice(0, END_LENGTH);
  if (ERROR_OPENING.test(start)) return true;
  return MCP_START.test(start) && [start, output.slice(-END_LENGTH)].some((end) => MCP_ERROR_MARK.test(end));
}

/**
 * `envelope` is what the protocol wraps a result in: a `tool_result` block, a `*_call_output` item, a tool's message or
 * an MCP result. What it states wins. The fields of the tool's own data, such as a build's `status`, never count.
 */
export function toolFailed(envelope: JsonObject): boolean {
  const output = envelope.content ?? envelope.output;
  return statedIn(envelope, output) ?? announcedIn(output);
}
