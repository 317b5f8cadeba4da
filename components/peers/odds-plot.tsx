"use client";
import { CartesianGrid, Line, LineChart, ReferenceLine, Tooltip, XAxis, YAxis } from "recharts";
import { AXIS, FRAME, GRID, THRESHOLD, TOOLTIP, type Trace, thresholdLabel } from "@/components/charts/look";
import type { ContestDetail, ContestMove } from "@/lib/features/peers/contest-screen";
import { formatMoment } from "./words";

const CONFIRMS_AT = 2;

type Point = Pick<ContestMove, "seq" | "at"> & Partial<ContestMove>;

export default function OddsPlot({
  moves,
  dismissals,
  traces,
}: Pick<ContestDetail, "moves" | "dismissals"> & { traces: Trace[] }) {
  const points: Point[] = [...moves, ...dismissals].sort((a, b) => a.seq - b.seq);
  const timeOf = (seq: unknown) => formatMoment(points.find((point) => point.seq === seq)?.at ?? 0);
  const values = moves.map(({ evidence }) => evidence);
  const domain = [Math.floor(Math.min(0, ...values)), Math.ceil(Math.max(CONFIRMS_AT + 1, ...values))];
  // The evidence starts again at a dismissal. A line across it would look like a peer that began to miss.
  const roundOf = (seq: number) => dismissals.filter((dismissal) => dismissal.seq < seq).length;
  const lines = [...new Set(moves.map(({ seq }) => roundOf(seq)))].flatMap((round) =>
    traces.map((trace) => {
      const has = ({ seq, track }: Point) => track === trace.key && roundOf(seq) === round;
      return { ...trace, key: `${trace.key} ${round}`, has };
    }),
  );
  return (
    <LineChart {...FRAME} title="Evidence over time" data={points}>
      <CartesianGrid {...GRID} />
      <XAxis dataKey="seq" {...AXIS} tickFormatter={timeOf} minTickGap={48} />
      <YAxis {...AXIS} width={44} axisLine={false} allowDecimals={false} domain={domain} interval={0} />
      <Tooltip {...TOOLTIP} labelFormatter={timeOf} formatter={(value) => Number(value).toFixed(2)} />
      {lines.map(({ key, label, color, dash, has }) => (
        <Line
          key={key}
          name={label}
          dataKey={(point: Point) => (has(point) ? point.evidence : undefined)}
          stroke={color}
          strokeWidth={2}
          strokeDasharray={dash}
          dot={moves.filter(has).length === 1}
          connectNulls
          isAnimationActive={false}
        />
      ))}
      <ReferenceLine y={CONFIRMS_AT} {...THRESHOLD} label={thresholdLabel("100 to 1")} />
      {dismissals.map(({ seq }) => (
        <ReferenceLine
          key={seq}
          x={seq}
          stroke="var(--color-ink)"
          label={{ ...thresholdLabel("Dismissed"), position: "insideBottomRight" }}
        />
      ))}
    </LineChart>
  );
}
