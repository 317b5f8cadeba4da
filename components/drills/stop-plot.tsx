"use client";
import { CartesianGrid, Line, LineChart, ReferenceLine, Tooltip, XAxis, YAxis } from "recharts";
import { AXIS, FRAME, GRID, MARGIN, seriesColor, THRESHOLD, TOOLTIP, thresholdLabel } from "@/components/charts/look";
import { formatDuration } from "@/components/ui/format";

interface StopPlotProps {
  /** Quickest first. */
  stopTimesMs: number[];
  instances: number;
  deadlineMs: number;
  /** How far the line is known. */
  untilMs: number;
}

export default function StopPlot({ stopTimesMs, instances, deadlineMs, untilMs }: StopPlotProps) {
  const stoppedBy = new Map([
    [0, 0],
    ...stopTimesMs.map((ms, index) => [ms, index + 1] as const),
    [untilMs, stopTimesMs.length],
  ]);
  const points = [...stoppedBy].map(([ms, stopped]) => ({ ms, stopped }));
  return (
    <LineChart
      {...FRAME}
      title="Instances stopped, by time since the halt"
      data={points}
      margin={{ ...MARGIN, top: 20, right: 24 }}
    >
      <CartesianGrid {...GRID} />
      <XAxis dataKey="ms" type="number" {...AXIS} allowDecimals={false} tickFormatter={formatDuration} />
      <YAxis {...AXIS} width={44} axisLine={false} allowDecimals={false} domain={[0, instances]} />
      <Tooltip {...TOOLTIP} labelFormatter={(ms) => `${formatDuration(Number(ms))} after the halt`} />
      <ReferenceLine y={instances} {...THRESHOLD} label={{ ...thresholdLabel("All in scope"), position: "top" }} />
      <ReferenceLine
        x={deadlineMs}
        {...THRESHOLD}
        label={{ ...thresholdLabel("Deadline"), position: "insideBottomRight" }}
      />
      <Line
        name="Stopped"
        dataKey="stopped"
        type="stepAfter"
        stroke={seriesColor(0)}
        strokeWidth={2}
        dot={false}
        isAnimationActive={false}
      />
    </LineChart>
  );
}
