// A `ToolNode` makes a result of any error, so a graph that ends after its tools would return a halt as text.
// `createSupervisor` and programs make their own nodes, so the method of all is wrapped. Other calls are as before.
import type { ToolCall } from "@langchain/core/messages";
import { ToolNode } from "@langchain/langgraph/prebuilt";
import { failures } from "./tools.js";

let isWrapped = false;

export function throwEndingsFromToolNodes(): void {
  if (isWrapped) return;
  isWrapped = true;
  const runTool = Reflect.get(ToolNode.prototype, "runTool");
  Reflect.set(ToolNode.prototype, "runTool", async function (this: ToolNode, call: ToolCall, ...rest: unknown[]) {
    const result = await runTool.call(this, call, ...rest);
    const failure = failures.get(call.args);
    if (failure) throw failure;
    return result;
  });
}
