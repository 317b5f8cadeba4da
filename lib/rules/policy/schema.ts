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
/** A policy as a person wrote it, for the fleet, a tag or one agent. */
export type PolicyDocument = z.infer<typeof policySchema>;

export type ToolList = Record<string, ToolPolicy>;

/** How several layers' lists meet. It is plain data, since a policy crosses between threads. */
export type ToolLists<List = ToolList> =
  | { list: List }
  | { join: "replace" | "both"; first: ToolLists<List>; second: ToolLists<List> }
  /** `holdTimeoutMs` is what the floor gives a tool that has none of its own. */
  | { join: "tighten"; first: ToolLists<List>; second: ToolLists<List>; holdTimeoutMs: number };

/** Several layers as one. */
export type Layered = PolicyDocument & {
  /** Where more than one layer lists tools, these judge, and `tools` is only the last of them until `withMergedTools`. */
  toolLists?: ToolLists;
  /** Checks whose action only a team has chosen. That makes none of their findings milder than by default. */
  raisedChecks?: string[];
};
/** What applies to an agent. */
export type Policy = Layered & { mode: "enforce" | "watch"; maxCycles: number };
