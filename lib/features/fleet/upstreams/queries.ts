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

/** Whether an agent's new key has been used, and the first step that came with it after a ledger position. */
export async function readConnection(db: Db, { id, after }: { id: string; after: number }, packageRoot: string) {
  const key = await db.credential.findFirst({ where: { id, role: null } });
  if (!key) return null;
  const { owner: agent, createdAt } = key;
  const stoodBesideIt = [{ revokedAt: null }, { revokedAt: { gte: createdAt } }];
  const otherKey = await db.credential.findFirst({
    where: { owner: agent, role: null, id: { not: id }, lastUsedAt: { not: null }, OR: stoodBesideIt },
    select: { hint: true, lastUsedAt: true },
    orderBy: { lastUsedAt: "desc" },
  });
  // A step does not say which key it came with, so with two in use none is credited to the new one.
  const isAlone = key.lastUsedAt !== null && !otherKey;
  const run = isAlone ? await db.run.findFirst({ where: { agent, id: { gt: after } }, orderBy: { id: "asc" } }) : null;
  const first = run && (await db.entry.findUnique({ where: { seq: run.id }, select: { stage: true, outcome: true } }));
  const tags = fromStored<string[]>((await db.agent.findUnique({ where: { name: agent } }))?.tags ?? "[]");
  return {
    cli: join(packageRoot, "bin", "checksix.js"),
    upstreams: (await listUpstreams(db))
      .filter((upstream) => servesAgent(upstream, tags))
      .map(({ protocol }) => protocol),
    isUsed: key.lastUsedAt !== null,
    otherKey,
    firstStep: run && first && { runId: run.id, ...first },
  };
}
export type ConnectionState = NonNullable<Awaited<ReturnType<typeof readConnection>>>;
