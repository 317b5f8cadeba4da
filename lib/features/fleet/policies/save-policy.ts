import { z } from "zod";
import { writeJson } from "@/lib/base/json";
import { NEVER_IN_PLACE } from "@/lib/base/pool/pool";
import { conflict, invalid, Problem } from "@/lib/base/problem";
import type { Core } from "@/lib/features/core";
import { currentPolicies, type Policies } from "@/lib/features/fleet/agents/current-policies";
import { agentNamed, inService, rosterView } from "@/lib/features/fleet/agents/roster";
import type { PersonCaller } from "@/lib/features/fleet/people/caller";
import { widerVersions } from "@/lib/features/fleet/store";
import { type Actor, actorName } from "@/lib/ledger/leaf";
import type { Tx } from "@/lib/ledger/transaction";
import { nameField, noteField, plainNameField } from "@/lib/rules/fields";
import { judgeTeamEdit } from "@/lib/rules/layers/layers";
import { describePolicyOf, namesOf, ownerOf, type PolicyOwner } from "@/lib/rules/layers/owner";
import type { PolicyDocument } from "@/lib/rules/policy/schema";
import checkInWorker, { type Draft } from "./check-policy.worker";
import { policyVersion } from "./queries";
import { refuseConflictingPolicy } from "./tag-conflicts";

const MAX_TAG_POLICIES = 1000;
/** They hold the ledger's lock together. */
const MAX_EDITS_AT_ONCE = 500;
const MAX_NAMED_SETTINGS = 5;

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
type ValidEdit = { owner: PolicyOwner; document: PolicyDocument; baseVersion?: number; restores?: number };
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

function termsOfTeam({ wider, own }: ReturnType<Policies["around"]>, { owner, document }: ValidEdit, tags: string[]) {
  const { team, loosened } = judgeTeamEdit(wider, own, document, tags);
  const paths = loosened.slice(0, MAX_NAMED_SETTINGS).map((keys) => z.core.toDotPath(keys));
  if (paths.length === 0) return team;
  const message = `A team can only tighten what the fleet set or left at its default, and ${describePolicyOf(owner)} would loosen or replace ${paths.join(", ")}. Nothing was saved. An admin of the whole fleet can make this change.`;
  throw new Problem(403, "loosens_policy", message, { path: paths[0] });
}

/** The policies as they would be after all the edits, unless that is refused. */
async function afterEdits(tx: Tx, admin: PersonCaller, edits: ValidEdit[]): Promise<Policies> {
  const [roster, owners] = [await tx.view(rosterView), edits.map(({ owner }) => owner)];
  const tagsOf = ({ agent }: PolicyOwner) => (agent ? agentNamed(roster, agent).tags : []);
  const editedTags = new Set(owners.flatMap(({ tag }) => tag || []));
  const tagged = inService(roster).filter(({ tags }) => tags.some((tag) => editedTags.has(tag)));
  const policies = await currentPolicies(
    tx.db,
    [...owners.flatMap(tagsOf), ...tagged.flatMap(({ tags }) => tags)],
    owners,
  );
  // An agent's edit is judged under its tags' new policies.
  for (const edit of edits.toSorted((a, b) => Number(a.owner.agent !== "") - Number(b.owner.agent !== ""))) {
    const layers = policies.around(edit.owner, tagsOf(edit.owner));
    await refuseStale(tx, edit, layers.own.version);
    const team = admin.tags === null ? undefined : termsOfTeam(layers, edit, admin.tags);
    policies.set(edit.owner, { version: layers.own.version + 1, document: edit.document, team });
  }
  for (const tag of editedTags) refuseConflictingPolicy(policies, tagged, tag);
  const known = editedTags.size === 0 ? [] : (await widerVersions(tx.db)).flatMap(({ tag }) => tag || []);
  if (new Set([...known, ...editedTags]).size > MAX_TAG_POLICIES)
    throw conflict("too_many_policies", `At most ${MAX_TAG_POLICIES} tags can have a policy.`);
  return policies;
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
      baseVersion: edit.baseVersion ?? baseVersion,
      restores: edit.restores,
    });
  }
  return core.writer.write(async (tx) => {
    const policies = await afterEdits(tx, admin, edits);
    for (const { owner, document, restores } of dryRun ? [] : edits) {
      const [{ version, team }, { agent, tag }] = [policies.of(owner), namesOf(owner)];
      const { seq, at } = tx.append(
        { kind: "policy.saved", actor, agent, facts: { version, restores, tag, team: team?.tags } },
        { content: { document, note } },
      );
      const texts = { document: writeJson(document), team: team && writeJson(team) };
      await tx.db.policyVersion.create({
        data: { ...owner, version, ...texts, seq, at, actor },
        select: { seq: true },
      });
    }
    return { policies: edits.map(({ owner }) => ({ ...namesOf(owner), version: policies.of(owner).version })) };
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
