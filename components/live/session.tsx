"use client";
import { createContext, type ReactNode, useContext } from "react";
import { atLeast, type Role } from "@/lib/features/fleet/people/roles";
import { BRIEF_STATUS, type FleetStatus } from "@/lib/features/kill-switch/halts/answers";
import { useRoute } from "./use-live";

interface Session {
  person: { name: string; role: Role };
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

/** Only for what to show. The server decides what is allowed. */
export const useCan = (role: Role): boolean => atLeast(usePerson().role, role);

/** The weightiest halts in force and every agent, straight from the core. */
export const useFleet = (): FleetStatus => useSession().fleet;
