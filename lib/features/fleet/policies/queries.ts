import type { Db } from "@/lib/base/db/types";
import { notFound } from "@/lib/base/problem";
import { FLEET, storedPolicy } from "@/lib/features/fleet/agents/current-policies";
import type { VersionSummary } from "@/lib/features/fleet/answers";
import { expectKind } from "@/lib/ledger/leaf";
import { entriesAt } from "@/lib/ledger/read";
import { diffPolicies } from "@/lib/rules/policy/diff";
import { effectivePolicy } from "@/lib/rules/policy/effective";
import type { Policy, PolicyDocument } from "@/lib/rules/policy/schema";

const VERSIONS_PER_PAGE = 20;

interface VersionedPolicy {
  /** 0 stands for the time before the first save, when nothing was set. */
  version: number;
  policy: PolicyDocument;
}

export async function requireScope(db: Db, agent: string): Promise<void> {
  if (agent !== FLEET && !(await db.agent.findUnique({ where: { name: agent } }))) throw notFound("agent", agent);
}

async function latestPolicy(db: Db, agent: string): Promise<VersionedPolicy> {
  const row = await db.policyVersion.findFirst({ where: { agent }, orderBy: { version: "desc" } });
  return { version: row?.version ?? 0, policy: row ? storedPolicy(row.document) : {} };
}

export async function policyInForce(db: Db, agent: string): Promise<VersionedPolicy & { effective: Policy }> {
  await requireScope(db, agent);
  const own = await latestPolicy(db, agent);
  const fleet = agent === FLEET ? undefined : await latestPolicy(db, FLEET);
  return { ...own, effective: effectivePolicy(fleet?.policy, own.policy) };
}

export async function policyVersion(db: Db, agent: string, version: number): Promise<VersionedPolicy> {
  await requireScope(db, agent);
  if (version === 0) return { version, policy: {} };
  const row = await db.policyVersion.findUnique({ where: { agent_version: { agent, version } } });
  if (!row) throw notFound("version", String(version));
  return { version, policy: storedPolicy(row.document) };
}

/** A version, with what it changed: from the version before it, unless another is named. */
export async function versionWithDiff(db: Db, agent: string, version: number, against = Math.max(0, version - 1)) {
  const after = await policyVersion(db, agent, version);
  const before = await policyVersion(db, agent, against);
  return { ...after, against, diff: diffPolicies(before.policy, after.policy) };
}

/** Newest first. */
export async function listVersions(db: Db, agent: string, before?: number): Promise<VersionSummary[]> {
  await requireScope(db, agent);
  const rows = await db.policyVersion.findMany({
    where: { agent, version: { lt: before } },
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
