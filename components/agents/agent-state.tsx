"use client";
import { OctagonMinus } from "lucide-react";
import { useFleet } from "@/components/live/session";
import { Badge, RecordedBadge, WatchedBadge } from "@/components/ui/badge";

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
      {agent.mode === "watch" ? <WatchedBadge /> : agent.onlyRecorded !== "wholly" && <Badge>enforced</Badge>}
      {agent.onlyRecorded && <RecordedBadge partly={agent.onlyRecorded === "partly"} />}
    </span>
  );
}
