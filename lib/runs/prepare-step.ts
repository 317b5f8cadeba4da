import { createHmac } from "node:crypto";
import type { RegisteredAgent } from "@/lib/agents/roster";
import type { Store } from "@/lib/ledger/store";
import { type Cost, statedCost } from "@/lib/rules/cost";
import { canonicalJson, type JsonObject } from "@/lib/rules/json";
import { type Scans, scanStep } from "@/lib/rules/judge";
import type { Step } from "@/lib/rules/step";
import { storedStep } from "@/lib/rules/stored-step";
import { readParentToken } from "./lineage";
import type { Participation } from "./participant";
import { PARTICIPANTS } from "./participants";

/** 128 bits tell two bodies apart, and nobody without the key can search for a collision. */
const BODY_DIGEST_LENGTH = 22;

/** All the work on a step that needs no state, done before the ledger's lock is taken. */
export interface PreparedStep {
  agent: RegisteredAgent;
  bytes: number;
  bodyDigest: string;
  parentRunId: number | undefined;
  stated: Partial<Cost>;
  stored: JsonObject;
  scans: Scans;
  participations: Participation[];
}

export function prepareStep(store: Store, agent: RegisteredAgent, step: Step): PreparedStep {
  // Another instance may take over a step, so the instance is no part of its identity.
  const body = canonicalJson({ ...step, instance: undefined });
  return {
    agent,
    bytes: body.length,
    bodyDigest: createHmac("sha256", store.keyFor("step-body"))
      .update(body)
      .digest("base64")
      .slice(0, BODY_DIGEST_LENGTH),
    parentRunId: step.parentToken === undefined ? undefined : readParentToken(store, step.parentToken),
    stated: statedCost(step, agent.policy),
    stored: storedStep(step, agent.policy),
    scans: scanStep(step, agent.policy),
    participations: PARTICIPANTS.map((participant) => participant(step, agent, store)),
  };
}
