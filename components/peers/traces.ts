// Apart from the plots, so that a legend does not wait for Recharts.
import { seriesColor, seriesDash, type Trace } from "@/components/charts/look";
import type { Track } from "@/lib/rules/inversion/contest";
import { TRACK_WORDS } from "./words";

export const RATE: Trace = { key: "rate", label: "Matched", color: seriesColor(0) };
export const BAND: Trace = {
  key: "band",
  label: "Chance, 95% band",
  color: "color-mix(in srgb, var(--color-edge) 35%, transparent)",
};

export const AGENT_COLOR = seriesColor(0);
export const PEER_COLOR = seriesColor(1);

export function traceOfTrack(track: Track): Trace {
  const index = Object.keys(TRACK_WORDS).indexOf(track);
  return { key: track, label: TRACK_WORDS[track], color: seriesColor(index), dash: seriesDash(index) };
}
