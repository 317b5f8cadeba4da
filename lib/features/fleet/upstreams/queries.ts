import { join } from "node:path";
import type { Db, Upstream } from "@/lib/base/db/types";

/** All that may be shown of an upstream. */
export const describeUpstream = ({ sealedKey, ...shown }: Upstream) => ({ ...shown, hasKey: sealedKey !== null });
export type UpstreamSummary = ReturnType<typeof describeUpstream>;

export const listUpstreams = async (db: Db): Promise<UpstreamSummary[]> =>
  (await db.upstream.findMany({ orderBy: { protocol: "desc" } })).map(describeUpstream);

/** What "Add an agent" needs to know: whether the agent has been heard from since a ledger position. */
export async function readConnection(db: Db, { agent, after }: { agent: string; after: number }, packageRoot: string) {
  const run = await db.run.findFirst({ where: { agent, id: { gt: after } }, orderBy: { id: "asc" } });
  const first = run && (await db.entry.findUnique({ where: { seq: run.id }, select: { stage: true, outcome: true } }));
  const since = (await db.entry.findUnique({ where: { seq: after }, select: { at: true } }))?.at ?? 0;
  return {
    cli: join(packageRoot, "bin", "checksix.js"),
    upstreams: (await listUpstreams(db)).map(({ protocol }) => protocol),
    firstStep: run && first && { runId: run.id, ...first },
    heard: (await db.instance.findFirst({ where: { agent, lastSeenAt: { gte: since } } })) !== null,
  };
}
export type ConnectionState = Awaited<ReturnType<typeof readConnection>>;
