"use client";
import { useQuery } from "@tanstack/react-query";
import { callCore } from "@/components/live/use-command";
import { namesOf, type PolicyOwner } from "@/lib/rules/layers/owner";

/** The names in recent calls, and the step at the position `against`. */
export const useTraffic = (owner: PolicyOwner, against: number | undefined, enabled: boolean) =>
  useQuery({
    queryKey: ["traffic", owner.agent, owner.tag, against],
    queryFn: () => callCore("GET /v1/policy/traffic", { query: { ...namesOf(owner), step: against } }),
    enabled,
  });

export type TrafficQuery = ReturnType<typeof useTraffic>;
