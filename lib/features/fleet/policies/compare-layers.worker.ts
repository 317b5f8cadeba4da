// Comparing two policies goes through every tool of both, which takes up to seconds.
import { z } from "zod";
import type { PolicyVersion } from "@/lib/base/db/types";
import { readJson, writeJson } from "@/lib/base/json";
import { defineTask } from "@/lib/base/pool/task";
import { conflict, Problem } from "@/lib/base/problem";
import { Policies, savedLayer } from "@/lib/features/fleet/agents/current-policies";
import { conflictsBetween, judgeTeamEdit } from "@/lib/rules/layers/layers";
import { describePolicyOf, ownerOf, type PolicyOwner } from "@/lib/rules/layers/owner";
import type { PolicyDocument } from "@/lib/rules/policy/schema";

const MAX_NAMED_SETTINGS = 5;

export interface ComparedEdit {
  owner: PolicyOwner;
  /** Those of an agent that owns it. */
  tags: string[];
  text: string;
}

/** Two tags that an agent would be under. */
export interface TagPair {
  agent: string;
  tags: [string, string];
}

export interface Comparison {
  edits: ComparedEdit[];
  /** Set if a team's admin makes the edits. */
  teamTags: string[] | null;
  pairs: TagPair[];
}

function termsOfTeam(policies: Policies, { owner, tags }: ComparedEdit, document: PolicyDocument, teamTags: string[]) {
  const { wider, own } = policies.around(owner, tags);
  const { team, loosened } = judgeTeamEdit(wider, own, document, teamTags);
  const paths = loosened.slice(0, MAX_NAMED_SETTINGS).map((keys) => z.core.toDotPath(keys));
  if (paths.length === 0) return team;
  const message = `A team can only tighten what the fleet set or left at its default, and ${describePolicyOf(owner)} would loosen, replace or remove ${paths.join(", ")}. Nothing was saved. An admin of the whole fleet can make this change.`;
  throw new Problem(403, "loosens_policy", message, { path: paths[0] });
}

function refuseConflict(policies: Policies, { agent, tags: [one, other] }: TagPair, field?: string): void {
  const [keys] = conflictsBetween(policies.of(ownerOf({ tag: one })), policies.of(ownerOf({ tag: other })));
  if (!keys) return;
  const path = z.core.toDotPath(keys);
  const message = `${agent} would be under the tags ${one} and ${other}, whose policies differ in ${path}. Nothing was changed. Make them agree, or leave it out of one.`;
  throw conflict("policy_conflict", message, field ?? path);
}

/** Throws if an edit loosens or a pair conflicts. Otherwise gives a team's terms for each edit, as they are stored. */
export default defineTask(
  "compare-layers",
  ({ edits, teamTags, pairs, rows }: Comparison & { rows: PolicyVersion[] }) => {
    const [policies, terms] = [new Policies(), new Map<ComparedEdit, string | undefined>()];
    for (const row of rows) policies.set(row, savedLayer(row));
    // An agent's edit is judged under its tags' new policies.
    for (const edit of edits.toSorted((a, b) => Number(a.owner.agent !== "") - Number(b.owner.agent !== ""))) {
      const document = readJson(edit.text) as PolicyDocument;
      const team = teamTags === null ? undefined : termsOfTeam(policies, edit, document, teamTags);
      policies.set(edit.owner, { version: policies.of(edit.owner).version + 1, document, team });
      terms.set(edit, team && writeJson(team));
    }
    for (const pair of pairs) refuseConflict(policies, pair, edits.length === 0 ? "tags" : undefined);
    return edits.map((edit) => terms.get(edit));
  },
);
