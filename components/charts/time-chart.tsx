"use client";
import dynamic from "next/dynamic";
import { Card, CardLink } from "@/components/ui/card";
import { RANGES } from "@/lib/features/rollups/range";
import { Legend } from "./legend";
import type { TimePlotProps } from "./time-plot";

// Recharts is the heaviest thing on any page, and the kill switch must not wait for it.
const TimePlot = dynamic(() => import("./time-plot"), { ssr: false });

interface TimeChartProps extends Omit<TimePlotProps, "label"> {
  title: string;
  /** What the vertical axis measures, such as "Steps". The period is added. */
  unit: string;
  /** The way down to the rows behind the chart. */
  rows: { href: string; label: string };
  hrefOf?(key: string): string;
  /** What to do when there is nothing to draw. */
  empty: string;
  className?: string;
}

export function TimeChart({ title, unit, rows, hrefOf, empty, className, ...plot }: TimeChartProps) {
  const { keys, range } = plot.series;
  const hidden = keys.filter((key) => !plot.traces.some((trace) => trace.key === key)).length;
  const description = `${unit} per ${RANGES[range].per}${hidden > 0 ? `; ${hidden} less active not drawn` : ""}`;
  return (
    <Card
      title={title}
      description={description}
      className={className}
      actions={<CardLink href={rows.href}>{rows.label}</CardLink>}
    >
      <div className="h-44">
        {keys.length > 0 ? (
          <TimePlot label={title} {...plot} />
        ) : (
          <p className="flex h-full items-center justify-center px-4 text-center text-muted">{empty}</p>
        )}
      </div>
      {keys.length > 0 && <Legend traces={plot.traces} hrefOf={hrefOf} />}
    </Card>
  );
}
