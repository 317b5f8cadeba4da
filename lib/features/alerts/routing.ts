import type { Db } from "@/lib/base/db/types";
import { fromStored } from "@/lib/base/parse";
import { isTaggedBy } from "@/lib/rules/scope";
import { asSevereAs, isNotice } from "./alert";
import type { Message } from "./answers";
import type { ShownDestination } from "./destination";

interface Routable {
  kind: string;
  severity: string;
  /** Null when it concerns the whole fleet, and so every tag. */
  agents: string[] | null;
}

type TagsByAgent = ReadonlyMap<string, string[]>;

export const loadTagsByAgent = async (db: Db): Promise<TagsByAgent> =>
  new Map((await db.agent.findMany()).map(({ name, tags }) => [name, fromStored<string[]>(tags)]));

export function takes(
  destination: ShownDestination,
  { kind, severity, agents }: Routable,
  tagsOf: TagsByAgent,
): boolean {
  const { type, minSeverity, tags } = destination;
  if (type === "heartbeat" || !asSevereAs(severity, minSeverity)) return false;
  // A notice would open an incident that nothing closes.
  if (type === "pagerduty" && isNotice(kind)) return false;
  if (tags.length === 0 || agents === null) return true;
  return agents.some((agent) =>
    tags.some((tag) => isTaggedBy({ kind: "tag", tag }, { tags: tagsOf.get(agent) ?? [] })),
  );
}

/** In a channel, "resolved" under a reminder reads as if the drill were off. */
export const hears = ({ type }: { type: string }, { event, kind }: Message): boolean =>
  !(type === "slack" && event === "resolved" && kind === "drill_due");
