import { join } from "node:path";
import type { Db, Upstream } from "@/lib/base/db/types";
import { fromStored } from "@/lib/base/parse";
import type { ProtocolName } from "./fields";

/** All that may be shown of an upstream. */
export const describeUpstream = ({ sealedKey, protocol, models, tags, ...shown }: Upstream) => ({
  ...shown,
  protocol: protocol as ProtocolName,
  models: fromStored<string[]>(models),
  tags: fromStored<string[]>(tags),
  hasKey: sealedKey !== null,
});
export type UpstreamSummary = ReturnType<typeof describeUpstream>;

export const listUpstreams = async (db: Db): Promise<UpstreamSummary[]> =>
  (await db.upstream.findMany({ orderBy: [{ protocol: "desc" }, { name: "asc" }] })).map(describeUpstream);

export const servesAgent = ({ tags }: Pick<UpstreamSummary, "tags">, agentTags: string[]): boolean =>
  tags.length === 0 || tags.some((tag) => agentTags.includes(tag));

/** What "Add an agent" needs to know: whether the agent has been heard from since a ledger position. */
export async function readConnection(db: Db, { agent, after }: { agent: string; after: number }, packageRoot: string) {
  const run = await db.run.findFirst({ where: { agent, id: { gt: after } }, orderBy: { id: "asc" } });
  const first = run && (await db.entry.findUnique({ where: { seq: run.id }, select: { stage: true, outcome: true } }));
  const since = (await db.entry.findUnique({ where: { seq: after }, select: { at: true } }))?.at ?? 0;
  const tags = fromStored<string[]>((await db.agent.findUnique({ where: { name: agent } }))?.tags ?? "[]");
  return {
    cli: join(packageRoot, "bin", "checksix.js"),
    upstreams: (await listUpstreams(db))
      .filter((upstream) => servesAgent(upstream, tags))
      .map(({ protocol }) => protocol),
    firstStep: run && first && { runId: run.id, ...first },
    heard: (await db.instance.findFirst({ where: { agent, lastSeenAt: { gte: since } } })) !== null,
  };
}
export type ConnectionState = Awaited<ReturnType<typeof readConnection>>;
