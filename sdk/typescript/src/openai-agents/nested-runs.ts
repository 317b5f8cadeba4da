// `asTool`, `run` and guardrails start agents with runners of their own. The framework has no hook for that and does not
// show which agent is behind a tool, so every runner's `run` is wrapped. Outside a supervised run, it is as before.
import { type Agent, Runner, RunState } from "@openai/agents";
import { superviseAgent } from "./agent.js";
import { Frame, frames } from "./frame.js";
import { supervisedModel } from "./model.js";
import { isNew } from "./tools.js";

type Run = (this: Runner, agent: Agent, input: unknown, options?: object) => Promise<object>;

let plainRun = Runner.prototype.run as Run;

function superviseModels({ config }: Runner): void {
  if (!isNew(config)) return;
  const { model, modelProvider } = config;
  if (typeof model === "object") config.model = supervisedModel(model);
  config.modelProvider = {
    getModel: async (name) => supervisedModel(await modelProvider.getModel(name), name || undefined),
  };
}

export const firstAgentOf = (agent: Agent, input: unknown): Agent =>
  input instanceof RunState ? input.currentAgent : agent;

export function runInFrame(frame: Frame, runner: Runner, ...[agent, input, options]: Parameters<Run>): Promise<object> {
  const first = firstAgentOf(agent, input);
  for (const { rawItem } of input instanceof RunState ? input.getInterruptions() : []) frame.note(rawItem);
  superviseModels(runner);
  superviseAgent(first);
  frame.turnTo(first);
  return frames.run(frame, () => plainRun.call(runner, agent, input, options));
}

const nestedRun: Run = async function (...args) {
  const outer = frames.getStore();
  if (!outer) return plainRun.apply(this, args);
  const { setting, task, by, isAgentTool } = outer;
  // Only `asTool` passes an interruption on to the program.
  const holds = isAgentTool ? setting.options.holds : "wait";
  const options = { ...setting.options, holds, handoffInputFilter: this.config.handoffInputFilter };
  return runInFrame(new Frame({ ...setting, options }, task, by), this, ...args);
};

export function superviseNestedRuns(): void {
  if (!isNew(Runner.prototype)) return;
  // A tracing library may have wrapped it since this module was loaded.
  plainRun = Runner.prototype.run as Run;
  Runner.prototype.run = nestedRun as Runner["run"];
}
