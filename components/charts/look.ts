// Shared by every Recharts chart, so that they read as one family.
const tick = { fill: "var(--color-muted)", fontSize: 11 };

export const AXIS = { tick, tickLine: false, axisLine: { stroke: "var(--color-line)" } };
export const GRID = { vertical: false, stroke: "var(--color-line)" };
export const MARGIN = { top: 8, right: 16, bottom: 0, left: 0 };
export const FRAME = { responsive: true, width: "100%", height: "100%", margin: MARGIN } as const;
export const THRESHOLD = { stroke: "var(--color-muted)", strokeDasharray: "4 4" };
/** The halo keeps it readable where a line crosses it. */
const halo = { stroke: "var(--color-surface)", strokeWidth: 3, paintOrder: "stroke" };
export const thresholdLabel = (value: string) => ({ value, position: "insideTopRight" as const, ...tick, ...halo });
export const TOOLTIP = {
  isAnimationActive: false,
  contentStyle: {
    background: "var(--color-surface)",
    border: "1px solid var(--color-line)",
    borderRadius: 6,
    fontSize: 12,
  },
  itemStyle: { color: "var(--color-ink)", padding: 0 },
  cursor: { fill: "var(--color-sunken)", stroke: "var(--color-line)" },
};

/** For series that stand for no state, such as peers or providers. */
const MAX_SERIES = 6;
export const seriesColor = (index: number): string => `var(--chart-${(index % MAX_SERIES) + 1})`;
export const seriesDash = (index: number): string | undefined => [undefined, "6 3", "2 3"][index % 3];

export interface Trace {
  key: string;
  label: string;
  color: string;
  dash?: string;
}

/** The most counted keys, each with a colour and a dash of its own. */
export const tracesOf = (keys: string[], labelOf = (key: string) => key): Trace[] =>
  keys
    .slice(0, MAX_SERIES)
    .sort()
    .map((key, index) => ({ key, label: labelOf(key), color: seriesColor(index), dash: seriesDash(index) }));
