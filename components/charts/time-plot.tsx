"use client";
import { Bar, CartesianGrid, ComposedChart, Line, ReferenceLine, Tooltip, XAxis, YAxis } from "recharts";
import { formatCompact, formatShare } from "@/components/ui/format";
import { formatUtc } from "@/components/ui/time";
import { DAY_MS } from "@/lib/base/time";
import type { Point, Series } from "@/lib/features/rollups/queries";
import { RANGES } from "@/lib/features/rollups/range";
import { AXIS, FRAME, GRID, THRESHOLD, TOOLTIP, type Trace, thresholdLabel } from "./look";

export interface TimePlotProps {
  label: string;
  series: Series;
  traces: Trace[];
  /** Counts are stacked bars. Shares, from 0 to 1, are lines. */
  kind: "counts" | "shares";
  threshold?: { value: number; label: string };
}

export default function TimePlot({ label, series, traces, kind, threshold }: TimePlotProps) {
  const { spanMs, stepMs } = RANGES[series.range];
  // A day's rollup is a UTC day.
  const day = { month: "short", day: "numeric", timeZone: stepMs >= DAY_MS ? "UTC" : undefined } as const;
  const clock = { hour: "2-digit", minute: "2-digit", hourCycle: "h23" } as const;
  const formatTick = (at: number) => new Date(at).toLocaleString(undefined, spanMs > DAY_MS ? day : clock);
  const formatValue = (value: number) => (kind === "shares" ? formatShare(value) : formatCompact(value));
  return (
    <ComposedChart {...FRAME} title={label} data={series.points} barCategoryGap="12%">
      <CartesianGrid {...GRID} />
      <XAxis dataKey="at" {...AXIS} tickFormatter={formatTick} minTickGap={48} />
      <YAxis
        {...AXIS}
        width={44}
        axisLine={false}
        tickFormatter={formatValue}
        {...(kind === "shares" ? { domain: [0, 1] } : { allowDecimals: false })}
      />
      <Tooltip
        {...TOOLTIP}
        labelFormatter={(at) => `${formatTick(Number(at))} (${formatUtc(Number(at))})`}
        formatter={(value) => formatValue(Number(value))}
      />
      {traces.map(({ key, label: name, color, dash }) => {
        const shared = {
          name,
          isAnimationActive: false,
          dataKey: ({ values }: Point) => (Object.hasOwn(values, key) ? values[key] : undefined),
        };
        return kind === "counts" ? (
          <Bar key={key} {...shared} stackId="all" fill={color} />
        ) : (
          <Line
            key={key}
            {...shared}
            stroke={color}
            strokeWidth={2}
            strokeDasharray={dash}
            dot={{ r: 1.5, fill: color, strokeDasharray: "none" }}
          />
        );
      })}
      {threshold && <ReferenceLine y={threshold.value} {...THRESHOLD} label={thresholdLabel(threshold.label)} />}
    </ComposedChart>
  );
}
