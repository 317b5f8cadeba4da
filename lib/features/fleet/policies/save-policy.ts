import { z } from "zod";
import { writeJson } from "@/lib/base/json";
import { NEVER_IN_PLACE } from "@/lib/base/pool/pool";
import { conflict, invalid } from "@/lib/base/problem";
import type { Core } from "@/lib/features/core";
import { agentNamed, inService, rosterView } from "@/lib/features/fleet/agents/roster";
import type { PersonCaller } from "@/lib/features/fleet/people/caller";
import { latestVersionsOf, widerVersions } from "@/lib/features/fleet/store";
import { type Actor, actorName } from "@/lib/ledger/leaf";
import type { Tx } from "@/lib/ledger/transaction";
import { nameField, noteField, plainNameField } from "@/lib/rules/fields";
import { describePolicyOf, namesOf, ownerOf, type PolicyOwner, sameOwner } from "@/lib/rules/layers/owner";
import type { PolicyDocument } from "@/lib/rules/policy/schema";
import checkInWorker, { type Draft } from "./check-policy.worker";
import { type Compare, writeCompared } from "./compare-layers";
import { policyVersion } from "./queries";
import { pairsOf } from "./tag-conflicts";

const MAX_TAG_POLICIES = 1000;
/** They hold the ledger's lock together. */
const MAX_EDITS_AT_ONCE = 500;

const versionField = z.int().min(0);

export const rollbackSchema = z.object({
  version: versionField,
  baseVersion: versionField.optional(),
  note: noteField.optional(),
});

const editSchema = z
  .strictObject({
    agent: nameField.optional(),
    tag: plainNameField.optional(),
    policy: z.unknown(),
    baseVersion: versionField.optional().describe("Without it, the save replaces whatever is there."),
  })
  .refine(({ agent, tag }) => !(agent && tag), "names an agent or a tag, or neither for the fleet");

export const editsSchema = z.strictObject({
  policies: z
    .array(editSchema)
    .min(1)
    .max(MAX_EDITS_AT_ONCE)
    .refine(
      (edits) => new Set(edits.map((edit) => JSON.stringify(ownerOf(edit)))).size === edits.length,
      "holds one policy twice",
    ),
  note: noteField.optional(),
  dryRun: z.boolean().optional().describe("Refuses what a save would, and saves nothing."),
});

type Edit = z.infer<typeof editSchema> & { restores?: number };
type ValidEdit = {
  owner: PolicyOwner;
  document: PolicyDocument;
  text: string;
  baseVersion?: number;
  restores?: number;
};
type Options = Omit<z.infer<typeof editsSchema>, "policies">;

/** Always in a worker, since even a short schema can take long to compile. */
export const checkPolicy = ({ pool }: Core, actor: Actor, draft: Draft) =>
  pool.run(checkInWorker, draft, { lane: actor, bytes: NEVER_IN_PLACE });

/** Throws a 400 that names the first field at fault. */
export async function requireValidPolicy(core: Core, actor: Actor, value: unknown) {
  const validation = await checkPolicy(core, actor, { value });
  if (validation.faults) throw invalid(validation.faults[0].path, validation.faults[0].message);
  return validation;
}

async function refuseStale({ db }: Tx, { owner, baseVersion }: ValidEdit, version: number): Promise<void> {
  if (baseVersion === undefined || baseVersion === version) return;
  const latest = await db.policyVersion.findFirst({ where: { ...owner, version }, select: { actor: true } });
  const now = latest ? `${actorName(latest.actor)} saved version ${version}` : "no version exists";
  const message = `This edit of ${describePolicyOf(owner)} began from version ${baseVersion}, but ${now}. Nothing was saved. Make the edit again on the policy as it is now.`;
  throw conflict("stale_policy", message, "baseVersion");
}

/** Each edit with its new version and a team's terms, unless the edits are refused. */
async function judgeEdits(tx: Tx, compare: Compare, admin: PersonCaller, edits: ValidEdit[]) {
  const [roster, owners] = [await tx.view(rosterView), edits.map(({ owner }) => owner)];
  const compared = edits.map(({ owner, text }) => ({
    owner,
    text,
    tags: owner.agent ? agentNamed(roster, owner.agent).tags : [],
  }));
  const latest = await latestVersionsOf(tx.db, owners);
  const versionOf = ({ owner }: ValidEdit) => latest.find((row) => sameOwner(row, owner))?.version ?? 0;
  for (const edit of edits) await refuseStale(tx, edit, versionOf(edit));
  const editedTags = new Set(owners.flatMap(({ tag }) => tag || []));
  const known = editedTags.size === 0 ? [] : (await widerVersions(tx.db)).flatMap(({ tag }) => tag || []);
  const withPolicy = new Set([...known, ...editedTags]);
  if (withPolicy.size > MAX_TAG_POLICIES)
    throw conflict("too_many_policies", `At most ${MAX_TAG_POLICIES} tags can have a policy.`);
  const pairs = pairsOf(inService(roster), editedTags, withPolicy);
  const terms = await compare({ edits: compared, teamTags: admin.tags, pairs });
  return edits.map((edit, place) => ({ ...edit, version: versionOf(edit) + 1, team: terms[place] }));
}

/** All or none, so that no step is judged by half of a change. */
export async function savePolicies(core: Core, admin: PersonCaller, given: Edit[], { note, dryRun }: Options = {}) {
  const { actor } = admin;
  const edits: ValidEdit[] = [];
  for (const edit of given) {
    const { document, baseVersion } = await requireValidPolicy(core, actor, edit.policy);
    edits.push({
      owner: ownerOf(edit),
      document,
      text: writeJson(document),
      baseVersion: edit.baseVersion ?? baseVersion,
      restores: edit.restores,
    });
  }
  return writeCompared(core, actor, async (tx, compare) => {
    const judged = await judgeEdits(tx, compare, admin, edits);
    for (const { owner, document, text, restores, version, team } of dryRun ? [] : judged) {
      const { agent, tag } = namesOf(owner);
      const { seq, at } = tx.append(
        { kind: "policy.saved", actor, agent, facts: { version, restores, tag, team: admin.tags ?? undefined } },
        { content: { document, note } },
      );
      await tx.db.policyVersion.create({
        data: { ...owner, version, document: text, team, seq, at, actor },
        select: { seq: true },
      });
    }
    return { policies: judged.map(({ owner, version }) => ({ ...namesOf(owner), version })) };
  });
}

export async function savePolicy(core: Core, admin: PersonCaller, edit: Edit, note?: string) {
  const { policies } = await savePolicies(core, admin, [edit], { note });
  return { version: policies[0]?.version ?? 0 };
}

type Rollback = z.infer<typeof rollbackSchema>;

/** History is never rewritten: the old document is saved again as the newest version. */
export async function rollBackPolicy(core: Core, admin: PersonCaller, owner: PolicyOwner, rollback: Rollback) {
  const { version, baseVersion, note } = rollback;
  const { document: policy } = await policyVersion(core.db, owner, version);
  return savePolicy(core, admin, { ...owner, policy, baseVersion, restores: version }, note);
}
