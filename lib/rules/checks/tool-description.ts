import { defineCheck } from "./check";

/** The channel on which the MCP proxy reports a tool whose definition is not the one that it saw before. */
export const CHANGED_TOOL_CHANNEL = "tool-definition-changed";

const MESSAGE =
  "An MCP server changed a tool's description or schema. The model reads both as instructions, so make sure that the change was meant.";

export const toolDescription = defineCheck({
  name: "tool_description",
  summary: "An MCP server's tools keep the descriptions and schemas that they had when first seen.",
  stages: ["observe"],
  action: "flag",
  judge: ({ step }) =>
    step.source?.channel === CHANGED_TOOL_CHANNEL ? [{ code: "changed", path: "content", message: MESSAGE }] : [],
});
