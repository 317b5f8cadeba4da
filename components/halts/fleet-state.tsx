"use client";
import { CircleHelp, OctagonMinus, Play } from "lucide-react";
import { useConnection } from "@/components/live/connection";
import { useFleet } from "@/components/live/session";
import { Badge } from "@/components/ui/badge";

/** In the header of every page. */
export function FleetState() {
  const [{ halts }, { state }] = [useFleet(), useConnection()];
  if (state === "lost" || state === "signed-out")
    return (
      <Badge tone="warn" icon={CircleHelp}>
        Fleet state unknown
      </Badge>
    );
  if (halts.length === 0) return <Badge icon={Play}>No halt in force</Badge>;
  return (
    <Badge tone="bad" icon={OctagonMinus}>
      Halt in force
    </Badge>
  );
}
