/** The states that colour may stand for. It never stands alone: there is always a word or an icon too. */
export type Tone = "neutral" | "good" | "warn" | "refused" | "waiting" | "bad";

export const TINTED: Record<Tone, string> = {
  neutral: "bg-sunken text-muted",
  good: "bg-good-tint text-good",
  warn: "bg-warn-tint text-warn",
  refused: "bg-refused-tint text-refused",
  waiting: "bg-waiting-tint text-waiting",
  bad: "bg-bad-tint text-bad",
};

export const chartColor = (tone: Tone): string => `var(--chart-${tone})`;
