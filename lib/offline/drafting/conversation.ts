// A good conversation, as rules would have seen it.
import type { Texts } from "@/lib/rules/cel/values";
import { CallLog, type LoggedStep, type Past } from "@/lib/rules/run/call-log";
import { allows } from "@/lib/rules/vocabulary";

export interface Conversation {
  /** Whose decisions are learnt from. The calls of other agents only precede them. */
  agent: string;
  steps: LoggedStep[];
}

export interface PermittedCall {
  tool: string;
  args: Texts;
  /** It holds only until the next call is taken. */
  past: Past;
}

export function* permittedCalls({ agent, steps }: Conversation): Generator<PermittedCall> {
  const log = new CallLog();
  for (const step of steps) {
    const { stage, outcome, tool, texts, turns } = step;
    if (stage === "decide" && step.agent === agent && allows(outcome) && tool !== undefined && texts.args)
      yield { tool, args: texts.args, past: log.pastOf(turns) };
    log.add(step);
  }
}
