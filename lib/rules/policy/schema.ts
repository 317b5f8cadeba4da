import { z } from "zod";
import { nameField } from "../fields";
import { ACTIONS } from "../vocabulary";
import { haltSettings } from "./halt-settings";
import { invariantSettings } from "./invariant-settings";
import { inversionSettings } from "./inversion-settings";
import { reviewSettings } from "./review-settings";
import { ruleSettings } from "./rule-settings";
import { stageSettings } from "./stage-settings";
import { tripwireSettings } from "./tripwire-settings";

export const DEFAULT_MAX_CYCLES = 100;
/** The most that a policy can allow, and the only limit in `watch` mode. */
export const CYCLE_CEILING = 10_000;

const toolSchema = z.strictObject({
  ...stageSettings.tool,
  ...haltSettings.tool,
  ...reviewSettings.tool,
  ...inversionSettings.tool,
  ...invariantSettings.tool,
});

export const policySchema = z.strictObject({
  mode: z.enum(["enforce", "watch"]).optional(),
  maxCycles: z.int().min(1).max(CYCLE_CEILING).optional(),
  tools: z.record(nameField, toolSchema).optional(),
  checks: z.record(z.string(), z.enum(ACTIONS)).optional(),
  ...stageSettings.policy,
  ...ruleSettings.policy,
  ...haltSettings.policy,
  ...tripwireSettings.policy,
  ...reviewSettings.policy,
  ...inversionSettings.policy,
  ...invariantSettings.policy,
});

export type ToolPolicy = z.infer<typeof toolSchema>;
/** A policy as a person wrote it, for the fleet or for one agent. */
export type PolicyDocument = z.infer<typeof policySchema>;
/** What applies to an agent: its own document laid over the fleet's. */
export type Policy = PolicyDocument & {
  mode: "enforce" | "watch";
  maxCycles: number;
  /** What the fleet demands of tools, where the agent has a list of its own. It allows nothing. */
  inheritedTools?: PolicyDocument["tools"];
};
