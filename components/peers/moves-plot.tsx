"use client";
import { CartesianGrid, Line, LineChart, Tooltip, XAxis, YAxis } from "recharts";
import { AXIS, FRAME, GRID, TOOLTIP } from "@/components/charts/look";
import { formatDuration } from "@/components/ui/format";
import type { ContestMove } from "@/lib/features/peers/contest-screen";
import { AGENT_COLOR, PEER_COLOR } from "./traces";
import { formatMoment } from "./words";

const MAX_OPTIONS_DRAWN = 7;
const MAX_TICK_LENGTH = 10;

/** A row for each option: the agent's choice is a dot, the peer's move a ring, and a match a ringed dot. */
export default function MovesPlot({ moves }: { moves: ContestMove[] }) {
  const named = [...new Set(moves.flatMap(({ choice, anticipates }) => [choice ?? [], anticipates ?? []].flat()))];
  const rows = named.slice(-MAX_OPTIONS_DRAWN).sort();
  // Two rare options must not look like a match, so each actor has its own half of the last row.
  const rowOf = (option: string | undefined, offset: number) =>
    option === undefined ? undefined : rows.includes(option) ? rows.indexOf(option) : rows.length + offset;
  const offsetOf = ({ choice, anticipates }: ContestMove) => (choice === anticipates ? 0 : 0.3);
  const labels = named.length > rows.length ? [...rows, "other"] : rows;
  const shorten = (label = "") => (label.length > MAX_TICK_LENGTH ? `${label.slice(0, MAX_TICK_LENGTH - 1)}…` : label);
  const moveAt = (seq: unknown) => moves.find((move) => move.seq === seq);
  const marks = { stroke: "none", isAnimationActive: false, activeDot: false };
  return (
    <LineChart {...FRAME} title="The two actors’ moves" data={moves}>
      <CartesianGrid {...GRID} syncWithTicks />
      <XAxis
        dataKey="seq"
        {...AXIS}
        tickFormatter={(seq) => formatMoment(moveAt(seq)?.at ?? 0)}
        minTickGap={48}
        padding={{ left: 10, right: 10 }}
      />
      <YAxis
        {...AXIS}
        width={72}
        axisLine={false}
        reversed
        domain={[-0.5, labels.length - 0.5]}
        ticks={labels.map((_, row) => row)}
        interval={0}
        tickFormatter={(row) => shorten(labels[row])}
      />
      <Tooltip
        {...TOOLTIP}
        labelFormatter={(seq) => `The peer was ${formatDuration(moveAt(seq)?.leadMs ?? 0)} ahead`}
        formatter={(_row, name, { payload }) => (name === "Agent" ? payload.choice : payload.anticipates)}
      />
      <Line
        {...marks}
        name="Peer"
        dataKey={(move: ContestMove) => rowOf(move.anticipates, offsetOf(move))}
        dot={{ r: 6, fill: "none", stroke: PEER_COLOR, strokeWidth: 1.5 }}
      />
      <Line
        {...marks}
        name="Agent"
        dataKey={(move: ContestMove) => rowOf(move.choice, -offsetOf(move))}
        dot={{ r: 3, fill: AGENT_COLOR }}
      />
    </LineChart>
  );
}
