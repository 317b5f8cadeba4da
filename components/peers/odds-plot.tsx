"use client";
import { CartesianGrid, Line, LineChart, ReferenceLine, Tooltip, XAxis, YAxis } from "recharts";
import { AXIS, FRAME, GRID, THRESHOLD, TOOLTIP, type Trace, thresholdLabel } from "@/components/charts/look";
import type { ContestMove } from "@/lib/features/peers/contest-screen";
import { formatMoment } from "./words";

const CONFIRMS_AT = 2;

export default function OddsPlot({ moves, traces }: { moves: ContestMove[]; traces: Trace[] }) {
  const timeOf = (seq: unknown) => formatMoment(moves.find((move) => move.seq === seq)?.at ?? 0);
  const values = moves.map(({ evidence }) => evidence);
  const domain = [Math.floor(Math.min(0, ...values)), Math.ceil(Math.max(CONFIRMS_AT + 1, ...values))];
  return (
    <LineChart {...FRAME} title="Evidence over time" data={moves}>
      <CartesianGrid {...GRID} />
      <XAxis dataKey="seq" {...AXIS} tickFormatter={timeOf} minTickGap={48} />
      <YAxis {...AXIS} width={44} axisLine={false} allowDecimals={false} domain={domain} interval={0} />
      <Tooltip {...TOOLTIP} labelFormatter={timeOf} formatter={(value) => Number(value).toFixed(2)} />
      {traces.map(({ key, label, color, dash }) => (
        <Line
          key={key}
          name={label}
          dataKey={({ track, evidence }: ContestMove) => (track === key ? evidence : undefined)}
          stroke={color}
          strokeWidth={2}
          strokeDasharray={dash}
          dot={moves.length === 1}
          connectNulls
          isAnimationActive={false}
        />
      ))}
      <ReferenceLine y={CONFIRMS_AT} {...THRESHOLD} label={thresholdLabel("100 to 1")} />
    </LineChart>
  );
}
