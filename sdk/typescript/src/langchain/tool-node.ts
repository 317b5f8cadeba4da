// LangGraph's `ToolNode` makes a result of any error but an interrupt or a drain, and a graph may end with that result.
import { GraphDrained, isGraphDrained } from "@langchain/langgraph";
import { ToolNode } from "@langchain/langgraph/prebuilt";
import { endsLoop } from "../adapter/supervision.js";

/** One for each error, since LangGraph would make an `AggregateError` of several. */
const drains = new WeakMap<Error, Error>();

/** Our error in a form that a `ToolNode` passes on: of the same class, under the name by which LangGraph knows a drain. */
export function asDrain(error: unknown): unknown {
  if (!endsLoop(error)) return error;
  const marks = { name: { value: GraphDrained.unminifiable_name }, cause: { value: error } };
  if (!drains.has(error)) drains.set(error, Object.create(error, marks));
  return drains.get(error);
}

/** Throws our error under its own name. */
export class HaltingToolNode extends ToolNode {
  override async invoke(...args: Parameters<ToolNode["invoke"]>) {
    try {
      return await super.invoke(...args);
    } catch (error) {
      throw endsLoop(error) && isGraphDrained(error) ? error.cause : error;
    }
  }
}
