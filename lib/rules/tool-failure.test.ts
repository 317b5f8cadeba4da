import { expect, test } from "vitest";
import { toolFailed } from "./tool-failure";

const shell = (...outcomes) => ({
  type: "shell_call_output",
  status: "completed",
  output: outcomes.map((outcome) => ({ stdout: "Error: 0 found", stderr: "", outcome })),
});
const exit = (exit_code) => ({ type: "exit", exit_code });
const AGENTS_ERROR = "An error occurred while running the tool. Please try again. Error: Error: locked";

test.each([
  { ok: false, output: "Fine" },
  { type: "tool_result", is_error: true, content: "Fine" },
  { type: "tool_result", status: "failed", content: "Fine" },
  { role: "tool", status: "error", content: "Fine" },
  { role: "tool", error: true, content: "Fine" },
  { type: "mcp_call", error: "No such server" },
  { isError: true, content: [] },
  { type: "function_call_output", status: "completed", output: AGENTS_ERROR },
  { type: "apply_patch_call_output", status: "failed" },
  { type: "web_search_tool_result", content: { type: "web_search_tool_result_error", error_code: "unavailable" } },
  { type: "bash_code_execution_tool_result", content: { type: "bash_code_execution_result", return_code: 1 } },
  shell(exit(0), exit(2)),
  shell({ type: "timeout" }),
  { content: [{ type: "text", text: "error: denied" }] },
  { content: { content: [], isError: true } },
  ...[
    "error: denied",
    " ERROR",
    "Error fetching the page",
    "Error 404",
    'Traceback (most recent call last):\n  File "edit.py", line 20',
    "MCP error -32602: no such tool",
    '{"content": [], "isError": true}',
    '{"isError":true,"content":[]}',
    "meta=None content=[] isError=True",
  ].map((content) => ({ content })),
])("%j has failed", (envelope) => expect(toolFailed(envelope)).toBe(true));

test.each([
  { ok: true, output: "Error: denied", error: "denied" },
  { type: "tool_result", is_error: false, content: "error: the first line of a log" },
  { type: "tool_result", status: "completed", content: "error: the first line of a log" },
  { isError: false, content: [{ type: "text", text: "error: the first line of a log" }] },
  { content: [], structuredContent: { status: "failed", error: "Tests broke", isError: true } },
  shell(exit(0)),
  ...[
    { status: "failed", ok: false, error: "Tests broke", exit_code: 1 },
    { isError: true },
    '{"status": "failed", "error": "Tests broke"}',
    '{"line": 7, "isError": true}',
    '{"content": [], "structuredContent": {"line": 7, "isError": true}}',
    "content=[] isError=False",
    "error.log\naccess.log",
    "Error rate: 2%",
    "Error handling in Go",
    "Errors: 0",
    "",
  ].map((content) => ({ content })),
])("%j has not failed", (envelope) => expect(toolFailed(envelope)).toBe(false));
