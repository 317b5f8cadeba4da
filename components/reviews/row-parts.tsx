"use client";
import { Dices, Flag, Pause, Vote } from "lucide-react";
import { Badge } from "@/components/ui/badge";
import { formatDuration } from "@/components/ui/format";
import { useNow } from "@/components/ui/time";
import type { QueueRow } from "@/lib/features/reviews/queries";

export function KindBadge({ row: { kind, ballot } }: { row: QueueRow }) {
  if (kind === "sample") return <Badge icon={Dices}>sample</Badge>;
  return (
    <Badge tone={kind === "flag" ? "warn" : "waiting"} icon={kind === "flag" ? Flag : ballot ? Vote : Pause}>
      {ballot ? "ballot" : kind}
    </Badge>
  );
}

/** How a closed review ended, in the words that fit its kind. */
export function resultWords({ kind, state, label, ballot, bypassCode }: QueueRow): string {
  if (bypassCode && state === "approved") return "overridden";
  if (ballot && state === "expired") return "no consensus";
  if (kind === "sample" && label !== "unreviewed") return label === "confirmed" ? "problem missed" : "clean";
  return label?.replace("_", " ") ?? state;
}

export function headlineOf({ kind, check, code, tool, run, flaggedBy }: QueueRow): string {
  if (kind === "sample") return `Run ${run}`;
  if (flaggedBy) return `Flagged by ${flaggedBy}`;
  if (check === "approval") return tool ?? check;
  return [check, code, tool].filter(Boolean).join(" · ");
}

export function TimeLeft({ clock: { leftMs, paused, endsAt } }: { clock: NonNullable<QueueRow["clock"]> }) {
  const now = useNow();
  const ms = paused || now === undefined ? leftMs : Math.min(leftMs, Math.max(0, endsAt - now));
  const seconds = Math.floor(ms / 1000);
  const time =
    seconds >= 3600 ? formatDuration(ms) : `${Math.floor(seconds / 60)}:${String(seconds % 60).padStart(2, "0")}`;
  return (
    <span className="whitespace-nowrap font-medium text-waiting">
      {time} left{paused && ", paused by a halt"}
    </span>
  );
}
