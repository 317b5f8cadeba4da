import type { Agent, Handoff } from "@openai/agents";
import { enclosingTool } from "../adapter/handoff.js";
import { ChecksixError } from "../errors.js";
import { argsOf } from "../json.js";
import { frames } from "./frame.js";
import { supervisedModel } from "./model.js";
import { hidesAgent, isNew, superviseTool } from "./tools.js";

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

/** A tool that started the agent would make a result of the error, so it fails with it too. */
function refuse(message: string): never {
  const [error, tool] = [new ChecksixError(message), enclosingTool()];
  if (tool) tool.failure ??= error;
  throw error;
}

/**
 * Changes the agent in place, and those that it can hand off to, since a stored run finds its agents by identity.
 * The runner asks an agent for its tools at the start of each turn, which tells whose turn it is.
 */
export function superviseAgent(agent: Agent): void {
  // The framework runs a copy of a sandbox agent, with tools that would ask for no permit.
  if ("capabilities" in agent) refuse(`${agent.name} is a sandbox agent, which cannot be supervised.`);
  if (!isNew(agent)) return;
  agent.on("agent_start", () => {
    if (enclosingTool() && !frames.getStore())
      refuse(`${agent.name} would run unsupervised. In a tool, start it with the runner that \`supervised\` gave.`);
  });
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
    const hiding = frame && tools.find(hidesAgent);
    if (hiding)
      refuse(
        `The agent behind ${hiding.name} would run unsupervised. Make that tool with \`asTool(agent, options)\` from @checksix/sdk/openai-agents.`,
      );
    for (const tool of tools) superviseTool(tool);
    return tools;
  };
  agent.getEnabledHandoffs = async (context) =>
    (await getEnabledHandoffs.call(agent, context)).map((handoff) => supervisedHandoff(agent, handoff));
  for (const next of agent.handoffs) superviseAgent("agent" in next ? next.agent : next);
}
