import { z } from "zod";
import { writeJson } from "@/lib/base/json";
import { conflict, invalid } from "@/lib/base/problem";
import { FLEET } from "@/lib/features/fleet/agents/current-policies";
import { agentNamed, rosterView } from "@/lib/features/fleet/agents/roster";
import { type Actor, actorName } from "@/lib/ledger/leaf";
import type { Store } from "@/lib/ledger/store";
import { noteField } from "@/lib/rules/fields";
import { validatePolicy } from "@/lib/rules/judging/validate-policy";
import { MAX_POLICY_BYTES } from "@/lib/rules/policy/text";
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

/** Throws a 400 that names the first field at fault. */
export function requireValidPolicy(input: unknown) {
  if (Buffer.byteLength(writeJson(input)) > MAX_POLICY_BYTES)
    throw invalid("", `A policy is at most ${MAX_POLICY_BYTES} bytes.`);
  const validation = validatePolicy(input);
  if (validation.faults) throw invalid(validation.faults[0].path, validation.faults[0].message);
  return validation;
}

export function savePolicy(store: Store, actor: Actor, agent: string, input: unknown, edit: Edit = {}) {
  const { document, baseVersion: statedInside } = requireValidPolicy(input);
  const { baseVersion = statedInside, note, restores } = edit;
  return store.writer.write(async (tx) => {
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
export async function rollBackPolicy(store: Store, actor: Actor, agent: string, { version, ...edit }: Rollback) {
  const { policy } = await policyVersion(store.db, agent, version);
  return savePolicy(store, actor, agent, policy, { ...edit, restores: version });
}
