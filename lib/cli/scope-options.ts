import { invalid } from "@/lib/base/problem";
import type { Scope } from "@/lib/rules/scope";

export interface ScopeOptions {
  agent?: string;
  tag?: string;
  run?: string;
}

export function scopeFrom({ agent, tag, run }: ScopeOptions): Scope {
  if (tag !== undefined && (agent ?? run) !== undefined)
    throw invalid("--tag", "cannot be given with --agent or --run");
  if (tag !== undefined) return { kind: "tag", tag };
  if (agent !== undefined) return run === undefined ? { kind: "agent", agent } : { kind: "run", agent, run };
  if (run !== undefined) throw invalid("--run", "needs --agent, since a run's id is unique only within its agent");
  return { kind: "fleet" };
}
