import { canonicalJson, type JsonObject } from "@/lib/base/json";
import type { RegisteredAgent } from "@/lib/features/fleet/agents/roster";
import { awaitKeyOfToken, readParentToken } from "@/lib/features/runs/lineage";
import type { Participation } from "@/lib/features/runs/participant";
import type { Store } from "@/lib/ledger/store";
import { type Scans, scanStep } from "@/lib/rules/judging/judge";
import { type Cost, statedCost } from "@/lib/rules/run/cost";
import { storedStep } from "@/lib/rules/run/stored-step";
import type { Step } from "@/lib/rules/step";
import { type Background, StepText } from "@/lib/rules/text/step-text";
import { PARTICIPANTS } from "./participants";
import { runSoFar } from "./run-so-far";

/** What a way in knows of a step beyond its fields. */
export interface StepContext {
  /** If the step begins a run, that run is the next turn of this one's conversation. */
  follows?: string;
  /** What the model has read beside the run's own steps. */
  background?: Background;
}

/** All the work on a step's text, done before the ledger's lock is taken. */
export interface PreparedStep extends Pick<StepContext, "follows"> {
  agent: RegisteredAgent;
  bytes: number;
  bodyDigest: string;
  parentRunId: number | undefined;
  stated: Partial<Cost>;
  stored: JsonObject;
  scans: Scans;
  participations: Participation[];
}

export async function prepareStep(
  store: Store,
  agent: RegisteredAgent,
  step: Step,
  { follows, background }: StepContext,
): Promise<PreparedStep> {
  if (step.parentToken !== undefined) await awaitKeyOfToken(store, step.parentToken);
  const run = step.stage === "respond" ? await runSoFar(store, agent, step) : undefined;
  // Another instance may take over a step, so the instance is no part of its identity. Nor is its time.
  const body = canonicalJson(Object.assign({}, step, { instance: undefined, calledAt: undefined }));
  const text = new StepText(step, agent.policy, background);
  return {
    follows,
    agent,
    bytes: body.length,
    bodyDigest: store.digest("step-body", body),
    parentRunId: step.parentToken === undefined ? undefined : readParentToken(store, step.parentToken),
    stated: statedCost(step, agent.policy),
    stored: storedStep(step, agent.policy, text),
    scans: scanStep(step, agent.policy, text, run),
    participations: PARTICIPANTS.map((participant) => participant(step, agent, store)),
  };
}
