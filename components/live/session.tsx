"use client";
import { createContext, type ReactNode, useContext } from "react";
import type { Rights } from "@/lib/features/fleet/people/caller";
import { reachesSeenScope } from "@/lib/features/fleet/people/reach";
import { atLeast, type Role } from "@/lib/features/fleet/people/roles";
import { BRIEF_STATUS, type FleetStatus } from "@/lib/features/kill-switch/halts/answers";
import type { Scope } from "@/lib/rules/scope";
import { useRoute } from "./use-live";

interface Session {
  person: Rights & { name: string };
  fleet: FleetStatus;
}

const SessionContext = createContext<Session | undefined>(undefined);

export function SessionProvider({ person, fleet, children }: Session & { children: ReactNode }) {
  const live = useRoute("GET /v1/status", { query: BRIEF_STATUS }, fleet).data ?? fleet;
  return <SessionContext value={{ person, fleet: live }}>{children}</SessionContext>;
}

function useSession(): Session {
  const session = useContext(SessionContext);
  if (!session) throw new Error("This component belongs inside the dashboard's layout.");
  return session;
}

export const usePerson = () => useSession().person;

export const FLEET: Scope = { kind: "fleet" };

/** Only for what to show. The server decides what is allowed. `over` is for what a team may see and yet not own. */
export function useCan(role: Role, over?: Scope): boolean {
  const person = usePerson();
  return atLeast(person.role, role) && (over === undefined || reachesSeenScope(person, over));
}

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
