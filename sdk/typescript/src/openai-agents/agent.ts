import { Agent, type Handoff } from "@openai/agents";
import { ChecksixError } from "../errors.js";
import { frames } from "./frame.js";
import { supervisedModel } from "./model.js";
import { argsOf, isAgentTool, isNew, superviseTool } from "./tools.js";

function supervisedHandoff(giver: Agent, handoff: Handoff): Handoff {
  let wasRefused = false;
  const filter = handoff.inputFilter ?? frames.getStore()?.setting.options.handoffInputFilter;
  return handoff.clone({
    // A filter might take the denial out of the history.
    inputFilter: filter && ((history) => (wasRefused ? history : filter(history))),
    async onInvokeHandoff(context, input) {
      const frame = frames.getStore();
      if (!frame) return handoff.onInvokeHandoff(context, input);
      const tool = handoff.toolName;
      const call = { id: frame.calls.get(tool) ?? crypto.randomUUID(), tool, args: argsOf(input) };
      const receiver = await frame.current.call(call, async () => handoff.onInvokeHandoff(context, input), {
        report: ({ name }) => ({ output: { assistant: name } }),
        handsOff: () => true,
        refuse(text) {
          wasRefused = true;
          frame.refusals.set(call.id, text);
          return giver;
        },
      });
      superviseAgent(receiver);
      frame.member = undefined;
      return receiver;
    },
  });
}

/**
 * Changes the agent in place, and those that it can hand off to, since a stored run finds its agents by identity.
 * The runner asks an agent for its tools at the start of each turn, which tells whose turn it is.
 */
export function superviseAgent(agent: Agent): void {
  if (!isNew(agent)) return;
  const { getAllTools, getEnabledHandoffs } = agent;
  const superviseModel = () => {
    if (typeof agent.model === "object") agent.model = supervisedModel(agent.model);
  };
  superviseModel();
  agent.getAllTools = async (...args) => {
    superviseModel();
    const frame = frames.getStore();
    frame?.setting.onTurn(args[0]);
    // A shell or an editor turns a halt into its output.
    frame?.turnTo(agent).ended.signal.throwIfAborted();
    const tools = await getAllTools.apply(agent, args);
    // The CommonJS build has a `Runner` of its own, whose runs are not seen.
    if (frame && tools.some(isAgentTool) && !(agent instanceof Agent))
      throw new ChecksixError("To supervise agents that are used as tools, load @openai/agents as an ES module.");
    for (const tool of tools) superviseTool(tool);
    return tools;
  };
  agent.getEnabledHandoffs = async (context) =>
    (await getEnabledHandoffs.call(agent, context)).map((handoff) => supervisedHandoff(agent, handoff));
  for (const next of agent.handoffs) superviseAgent("agent" in next ? next.agent : next);
}
