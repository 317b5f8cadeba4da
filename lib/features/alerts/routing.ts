import type { Roster } from "@/lib/features/fleet/agents/roster";
import { asSevereAs, isNotice } from "./alert";
import type { ShownDestination } from "./destination";
import type { Message } from "./message";

export interface Routable {
  kind: string;
  severity: string;
  /** Null when it concerns the whole fleet, and so every tag. */
  agents: string[] | null;
}

export function takes(destination: ShownDestination, { kind, severity, agents }: Routable, roster: Roster): boolean {
  const { type, minSeverity, tags } = destination;
  if (type === "heartbeat" || !asSevereAs(severity, minSeverity)) return false;
  // A notice would open an incident that nothing closes.
  if (type === "pagerduty" && isNotice(kind)) return false;
  if (tags.length === 0 || agents === null) return true;
  return agents.some((agent) => roster.get(agent)?.tags.some((tag) => tags.includes(tag)));
}

/** In a channel, "resolved" under a reminder reads as if the drill were off. */
export const hears = ({ type }: { type: string }, { event, kind }: Message): boolean =>
  !(type === "slack" && event === "resolved" && kind === "drill_due");
