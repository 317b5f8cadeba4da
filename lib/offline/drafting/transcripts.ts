import type { JsonObject } from "@/lib/base/json";
import { textsAsSent } from "@/lib/features/runs/logged-step";
import type { LoggedStep } from "@/lib/rules/run/call-log";
import type { Step } from "@/lib/rules/step";
import type { Conversation } from "./conversation";

const AGENT = "transcript";
const ONE_USER = [""];

/** Every call in a transcript was made, so each counts as permitted. `steps` may be those of several turns. */
export function conversationOf(steps: Step[]): Conversation {
  const logged = steps.map((step, seq): LoggedStep => {
    const { tool, decision, ok } = step as Pick<LoggedStep, "tool" | "decision" | "ok">;
    const place = { seq, agent: AGENT, run: step.run, step: step.id, stage: step.stage, turns: ONE_USER };
    return { ...place, outcome: "proceed", tool, decision, ok, texts: textsAsSent(step, step as JsonObject) };
  });
  return { agent: AGENT, steps: logged };
}
