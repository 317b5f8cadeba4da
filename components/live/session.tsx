"use client";
import { useRouter } from "next/navigation";
import { createContext, type ReactNode, useContext, useEffect } from "react";
import type { Rights } from "@/lib/features/fleet/people/caller";
import { askedReach, describeReach, reachesSeenScope, UNLIMITED } from "@/lib/features/fleet/people/reach";
import { atLeast, type Role } from "@/lib/features/fleet/people/roles";
import { BRIEF_STATUS, type FleetStatus } from "@/lib/features/kill-switch/halts/answers";
import { describeScope } from "@/lib/features/kill-switch/halts/scope";
import type { Scope } from "@/lib/rules/scope";
import { useRoute } from "./use-live";

interface Session {
  person: Rights & { name: string };
  fleet: FleetStatus;
}

const SessionContext = createContext<Session | undefined>(undefined);

/** Follows a change of role. */
function useLivePerson(rendered: Session["person"]): Session["person"] {
  const [me, router] = [useRoute("GET /v1/me", {}).data, useRouter()];
  const person = me?.role ? { name: me.name, role: me.role, ...askedReach(me, UNLIMITED) } : rendered;
  const [now, then] = [person, rendered].map(({ name, role, tags, readsContent }) =>
    JSON.stringify([name, role, tags, readsContent]),
  );
  // The server decided what this page shows, and whether it opens at all.
  useEffect(() => {
    if (now !== then) router.refresh();
  }, [now, then, router]);
  return person;
}

export function SessionProvider({ person, fleet, children }: Session & { children: ReactNode }) {
  const live = useRoute("GET /v1/status", { query: BRIEF_STATUS }, fleet).data ?? fleet;
  return <SessionContext value={{ person: useLivePerson(person), fleet: live }}>{children}</SessionContext>;
}

function useSession(): Session {
  const session = useContext(SessionContext);
  if (!session) throw new Error("This component belongs inside the dashboard's layout.");
  return session;
}

export const usePerson = () => useSession().person;

export const FLEET: Scope = { kind: "fleet" };

/**
 * Why this person may not, if they may not. Only for what to show: the server decides what is allowed. `over` is for
 * what a team may see and yet not own.
 */
export function useRefusal(role: Role, over?: Scope): string | undefined {
  const person = usePerson();
  if (!atLeast(person.role, role))
    return `This needs the ${role} role, and yours is ${person.role}. An admin can change it.`;
  if (over && !reachesSeenScope(person, over))
    return `This needs the ${role} role over ${describeScope(over)}, and yours holds over ${describeReach(person)}.`;
  return undefined;
}

export const useCan = (role: Role, over?: Scope): boolean => useRefusal(role, over) === undefined;

/** The most that this person can halt at once: the fleet, or the first of their tags that has an agent. */
export function useWidestScope(): Scope {
  const { person, fleet } = useSession();
  const tag = person.tags?.find((own) => fleet.agents.some(({ tags }) => tags.includes(own))) ?? person.tags?.[0];
  return tag === undefined ? FLEET : { kind: "tag", tag };
}

/** Says why a step has no content. */
export const useMissingContent = (): string =>
  usePerson().readsContent ? "The content was erased." : "Your role does not read content.";

/** The weightiest halts in force and every agent, straight from the core. */
export const useFleet = (): FleetStatus => useSession().fleet;
