"use client";
import { OctagonMinus } from "lucide-react";
import { useFleet } from "@/components/live/session";
import { Badge, WatchedBadge } from "@/components/ui/badge";

export function AgentState({ name }: { name: string }) {
  const agent = useFleet().agents.find((candidate) => candidate.name === name);
  if (!agent) return null;
  return (
    <span className="inline-flex flex-wrap gap-1">
      {agent.halted && (
        <Badge tone="bad" icon={OctagonMinus}>
          under a halt
        </Badge>
      )}
      {agent.mode === "watch" ? <WatchedBadge /> : <Badge>enforced</Badge>}
    </span>
  );
}
