// The result of an MCP tool.
import { canonicalJson, type Json, type JsonObject, readJsonOr } from "@/lib/base/json";
import { toolFailed } from "@/lib/rules/tool-failure";
import { textIn } from "./content";
import { hidesKeys } from "./hidden-keys";

/** MCP asks a server to repeat its data as text, for older clients. */
function repeats(text: string, data: Json): boolean {
  try {
    const value = readJsonOr(text, null);
    if (value === null) return text === "" || text === data;
    return !hidesKeys(text, value) && canonicalJson(value) === canonicalJson(data);
  } catch {
    return false;
  }
}

/** The output is the tool's own data where its text adds nothing, so that a policy judges it as it would any tool's. */
export function readMcpResult(result: JsonObject): { output: Json; failed: boolean } {
  // The protocol's first version has `toolResult`.
  const { content, isError, toolResult, structuredContent = toolResult } = result;
  const [text, failed] = [textIn(content), toolFailed({ isError, content })];
  if (structuredContent === undefined) return { output: text, failed };
  return { output: repeats(text, structuredContent) ? structuredContent : { text, structuredContent }, failed };
}
