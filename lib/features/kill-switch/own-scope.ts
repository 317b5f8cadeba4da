import { rosterView } from "@/lib/features/fleet/agents/roster";
import type { PersonCaller } from "@/lib/features/fleet/people/caller";
import { requireScope } from "@/lib/features/fleet/people/guards";
import type { Store } from "@/lib/ledger/store";
import type { Scope } from "@/lib/rules/scope";

/** Only a team's naming of an agent needs the roster, so every other halt goes ahead while the store is down. */
export async function requireOwnScope({ writer }: Store, person: PersonCaller, scope: Scope): Promise<void> {
  const needsRoster = person.tags !== null && "agent" in scope;
  requireScope(person, needsRoster ? await writer.view(rosterView) : new Map(), scope);
}
