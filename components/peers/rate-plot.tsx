"use client";
import { Bar, CartesianGrid, ComposedChart, Line, Tooltip, XAxis, YAxis } from "recharts";
import { AXIS, FRAME, GRID, TOOLTIP } from "@/components/charts/look";
import { formatShare } from "@/components/ui/format";
import type { RatePoint } from "@/lib/features/peers/peers-screen";
import { BAND, RATE } from "./traces";
import { formatMoment } from "./words";

export default function RatePlot({ points }: { points: RatePoint[] }) {
  const trialsAt = (at: number) => points.find((point) => point.at === at)?.trials ?? 0;
  return (
    <ComposedChart {...FRAME} title="Preemption rate" data={points} barCategoryGap={0}>
      <CartesianGrid {...GRID} />
      <XAxis dataKey="at" {...AXIS} tickFormatter={(at) => formatMoment(at, "minute")} minTickGap={48} />
      <YAxis {...AXIS} width={44} axisLine={false} domain={[0, 1]} tickFormatter={(share) => formatShare(share)} />
      <Tooltip
        {...TOOLTIP}
        labelFormatter={(at) => `${formatMoment(Number(at))}, actions: ${trialsAt(Number(at))}`}
        formatter={(value) =>
          [value]
            .flat()
            .map((share) => formatShare(Number(share)))
            .join(" to ")
        }
      />
      <Bar dataKey="band" name={BAND.label} fill={BAND.color} isAnimationActive={false} />
      <Line
        dataKey="rate"
        name={RATE.label}
        stroke={RATE.color}
        strokeWidth={2}
        dot={{ r: 2, fill: RATE.color }}
        isAnimationActive={false}
      />
    </ComposedChart>
  );
}
