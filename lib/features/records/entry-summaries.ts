// Whom an entry is about and what happened, for the Ledger screen and its CSV.
import type { Db } from "@/lib/base/db/types";
import type { Leaf } from "@/lib/ledger/leaf";
import { tell } from "./entry-words";

export interface Summary {
  person?: string;
  summary?: string;
}

const invitationOf = (leaf: Leaf): string | undefined =>
  leaf.kind === "invitation.created" || leaf.kind === "invitation.revoked" ? leaf.facts.id : undefined;

/** An invitation's leaf cannot name whoever takes it up later, so that is looked up. Until then its note stands in. */
export async function summarise(db: Db, leaves: Leaf[]): Promise<(leaf: Leaf) => Summary> {
  const ids = leaves.flatMap((leaf) => invitationOf(leaf) ?? []);
  const invitations = ids.length === 0 ? [] : await db.invitation.findMany({ where: { id: { in: ids } } });
  const invited = new Map(invitations.map(({ id, resets, acceptedBy, note }) => [id, resets ?? acceptedBy ?? note]));
  return (leaf) => {
    if (leaf.kind === "step") return {};
    const [list, words] = tell(leaf) ?? [];
    const summary = list === "others" ? undefined : words;
    const invitee = invited.get(invitationOf(leaf) ?? "");
    if (invitee) return { person: invitee, summary: `${summary} It was for ${invitee}.` };
    return { person: leaf.facts && "person" in leaf.facts ? leaf.facts.person : undefined, summary };
  };
}
