import type { Db } from "@/lib/base/db/types";
import { fromStored } from "@/lib/base/parse";
import { notFound } from "@/lib/base/problem";
import {
  currentPolicies,
  NEVER_SAVED,
  type SavedLayer,
  savedLayer,
} from "@/lib/features/fleet/agents/current-policies";
import type { VersionSummary } from "@/lib/features/fleet/answers";
import { type Reach, reachesAgent, reachesTag } from "@/lib/features/fleet/people/reach";
import { latestVersionsOf, policiesInUse } from "@/lib/features/fleet/store";
import { expectKind } from "@/lib/ledger/leaf";
import { entriesAt } from "@/lib/ledger/read";
import { layeredPolicy } from "@/lib/rules/layers/layers";
import { originsOf } from "@/lib/rules/layers/origins";
import { FLEET, ownerOf, type PolicyOwner, sameOwner } from "@/lib/rules/layers/owner";
import { diffPolicies } from "@/lib/rules/policy/diff";

const VERSIONS_PER_PAGE = 20;
/** Merging this much takes a few milliseconds. */
const MAX_SMALL_LAYERS_BYTES = 32 * 1024;

/** Gives an agent's tags. A tag may have a policy before any agent has the tag. */
export async function requireOwner(db: Db, { agent }: PolicyOwner): Promise<string[]> {
  if (!agent) return [];
  const row = await db.agent.findUnique({ where: { name: agent } });
  if (!row) throw notFound("agent", agent);
  return fromStored(row.tags);
}

export async function layersAround(db: Db, owner: PolicyOwner) {
  const tags = await requireOwner(db, owner);
  return (await currentPolicies(db, tags, [owner])).around(owner, tags);
}

/** Without reading any: a policy's version, and whether it and the layers above it are small enough for the main thread. */
export async function glanceAt(db: Db, owner: PolicyOwner) {
  const tags = await requireOwner(db, owner);
  const rows = await latestVersionsOf(db, [FLEET, owner, ...tags.map((tag) => ownerOf({ tag }))]);
  return {
    version: rows.find((row) => sameOwner(row, owner))?.version ?? 0,
    isSmall: rows.reduce((sum, { bytes }) => sum + bytes, 0) <= MAX_SMALL_LAYERS_BYTES,
  };
}

/** The policies of tags, and of agents in service, that set something and that this person may see. */
export async function listPolicies(db: Db, person: Reach): Promise<(PolicyOwner & { version: number })[]> {
  const agents = await db.agent.findMany({ where: { retiredAt: null } });
  const reached = new Set(
    agents.filter(({ tags }) => reachesAgent(person, { tags: fromStored(tags) })).map(({ name }) => name),
  );
  return (await policiesInUse(db)).filter(({ agent, tag }) =>
    agent ? reached.has(agent) : tag && reachesTag(person, tag),
  );
}

export async function policyInForce(db: Db, owner: PolicyOwner) {
  const { own, all } = await layersAround(db, owner);
  const effective = layeredPolicy(all);
  return { version: own.version, policy: own.document, effective, origins: originsOf(all, effective) };
}

export async function policyVersion(db: Db, owner: PolicyOwner, version: number): Promise<SavedLayer> {
  await requireOwner(db, owner);
  if (version === 0) return NEVER_SAVED;
  const row = await db.policyVersion.findFirst({ where: { ...owner, version } });
  if (!row) throw notFound("version", String(version));
  return savedLayer(row);
}

/** A version, with what it changed: from the version before it, unless another is named. */
export async function versionWithDiff(db: Db, owner: PolicyOwner, version: number, against = Math.max(0, version - 1)) {
  const { document: policy } = await policyVersion(db, owner, version);
  const before = await policyVersion(db, owner, against);
  return { version, policy, against, diff: diffPolicies(before.document, policy) };
}

/** Newest first. */
export async function listVersions(db: Db, owner: PolicyOwner, before?: number): Promise<VersionSummary[]> {
  await requireOwner(db, owner);
  const rows = await db.policyVersion.findMany({
    where: { ...owner, version: { lt: before } },
    select: { version: true, seq: true, at: true, actor: true },
    orderBy: { version: "desc" },
    take: VERSIONS_PER_PAGE,
  });
  // A note is read from the ledger, so that erasing it there erases it everywhere.
  const bySeq = new Map((await entriesAt<{ note?: string }>(db, rows)).map((entry) => [entry.leaf.seq, entry]));
  return rows.map((row) => {
    const entry = bySeq.get(row.seq);
    const restores = entry && expectKind(entry.leaf, "policy.saved").facts.restores;
    return { ...row, note: entry?.content?.note, restores };
  });
}
