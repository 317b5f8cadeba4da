"use client";
import { TimeChart } from "@/components/charts/time-chart";
import { OUTCOME_LOOKS } from "@/components/ui/badge";
import { withQuery } from "@/components/ui/links";
import { chartColor } from "@/components/ui/tone";
import type { Series } from "@/lib/features/rollups/queries";
import { OUTCOMES } from "@/lib/rules/vocabulary";

const TRACES = OUTCOMES.map((key) => ({ key, label: key, color: chartColor(OUTCOME_LOOKS[key].tone) }));

export function StepsChart({ series, agent, className }: { series: Series; agent?: string; className?: string }) {
  return (
    <TimeChart
      title="Steps by outcome"
      unit="Steps"
      kind="counts"
      series={series}
      traces={TRACES}
      rows={{ href: withQuery("/runs", { agent }), label: "Runs" }}
      hrefOf={(outcome) => withQuery("/ledger", { agent, outcome })}
      empty="No steps in this range. Choose a longer one, or start an agent."
      className={className}
    />
  );
}
