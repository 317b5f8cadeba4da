import { withQuery } from "@/components/ui/links";
import type { Tone } from "@/components/ui/tone";
import type { ContestState, ProvenanceReceipt } from "@/lib/features/peers/answers";
import type { Track } from "@/lib/rules/inversion/contest";

export const peerLabel = (peer: string): string => peer || "unnamed peer";
export const contestPath = (id: number): string => `/peers/contests/${id}`;
/** The longest range, since the step that names the peer may be old. */
export const peerPath = (agent: string, peer: string): string => withQuery("/peers", { agent, peer, range: "90d" });
export const tracePath = (seq: number): string => `/peers/trace/${seq}`;

export const BASIS_WORDS: Record<ProvenanceReceipt["basis"], string> = {
  declared: "The agent declared it",
  channel: "The policy marks its channel",
  tool: "The policy marks its tool",
  content: "It matches that agent’s output",
  handed_over: "That agent handed it over",
  unattributed: "Unattributed, so it counts as unshaped",
};

export const TRACK_WORDS: Record<Track, string> = {
  chosen: "Own choices",
  drawn: "Drawn choices",
  inferred: "Inferred from races",
};

export const STATE_LOOKS: Record<ContestState, { tone: Tone; label: string }> = {
  leaked: { tone: "bad", label: "draws leaked" },
  confirmed: { tone: "bad", label: "confirmed" },
  inferred: { tone: "warn", label: "inferred" },
  indicated: { tone: "warn", label: "one indicator" },
  chance: { tone: "neutral", label: "no evidence" },
};

/** For an axis, which is drawn only in the browser. */
export function formatMoment(at: number, to: "second" | "minute" = "second"): string {
  const clock = { hour: "2-digit", minute: "2-digit", hourCycle: "h23" } as const;
  const date = new Date(at);
  if (date.toDateString() !== new Date().toDateString())
    return date.toLocaleString(undefined, { ...clock, month: "short", day: "numeric" });
  return date.toLocaleString(undefined, { ...clock, second: to === "second" ? "2-digit" : undefined });
}
