import { z } from "zod";
import { writeJson } from "@/lib/base/json";
import { NEVER_IN_PLACE } from "@/lib/base/pool/pool";
import { conflict, invalid } from "@/lib/base/problem";
import type { Core } from "@/lib/features/core";
import { FLEET } from "@/lib/features/fleet/agents/current-policies";
import { agentNamed, rosterView } from "@/lib/features/fleet/agents/roster";
import { type Actor, actorName } from "@/lib/ledger/leaf";
import { noteField } from "@/lib/rules/fields";
import checkInWorker, { type Draft } from "./check-policy.worker";
import { policyVersion } from "./queries";

const versionField = z.int().min(0);

export const rollbackSchema = z.object({
  version: versionField,
  baseVersion: versionField.optional(),
  note: noteField.optional(),
});

interface Edit {
  /** The version that the author began from. Without one, the save replaces whatever is there. */
  baseVersion?: number;
  note?: string;
  restores?: number;
}

/** Always in a worker, since even a short schema can take long to compile. */
export const checkPolicy = ({ pool }: Core, actor: Actor, draft: Draft) =>
  pool.run(checkInWorker, draft, { lane: actor, bytes: NEVER_IN_PLACE });

/** Throws a 400 that names the first field at fault. */
export async function requireValidPolicy(core: Core, actor: Actor, value: unknown) {
  const validation = await checkPolicy(core, actor, { value });
  if (validation.faults) throw invalid(validation.faults[0].path, validation.faults[0].message);
  return validation;
}

export async function savePolicy(core: Core, actor: Actor, agent: string, input: unknown, edit: Edit = {}) {
  const { document, baseVersion: statedInside } = await requireValidPolicy(core, actor, input);
  const { baseVersion = statedInside, note, restores } = edit;
  return core.writer.write(async (tx) => {
    if (agent !== FLEET) agentNamed(await tx.view(rosterView), agent);
    const latest = await tx.db.policyVersion.findFirst({ where: { agent }, orderBy: { version: "desc" } });
    if (baseVersion !== undefined && baseVersion !== (latest?.version ?? 0)) {
      const now = latest ? `${actorName(latest.actor)} saved version ${latest.version}` : "no version exists";
      const message = `This edit began from version ${baseVersion}, but ${now}. Nothing was saved. Make the edit again on the policy as it is now.`;
      throw conflict("stale_policy", message, "baseVersion");
    }
    const version = (latest?.version ?? 0) + 1;
    const { seq, at } = tx.append(
      { kind: "policy.saved", actor, agent: agent || undefined, facts: { version, restores } },
      { content: { document, note } },
    );
    await tx.db.policyVersion.create({ data: { agent, version, document: writeJson(document), seq, at, actor } });
    return { version };
  });
}

type Rollback = z.infer<typeof rollbackSchema>;

/** History is never rewritten: the old document is saved again as the newest version. */
export async function rollBackPolicy(core: Core, actor: Actor, agent: string, { version, ...edit }: Rollback) {
  const { policy } = await policyVersion(core.db, agent, version);
  return savePolicy(core, actor, agent, policy, { ...edit, restores: version });
}
