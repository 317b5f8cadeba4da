import { Check, CircleDashed, type LucideIcon, Minus, X } from "lucide-react";
import { Badge } from "@/components/ui/badge";
import { withQuery } from "@/components/ui/links";
import { Notice } from "@/components/ui/notice";
import { Time } from "@/components/ui/time";
import { chartColor, type Tone } from "@/components/ui/tone";
import type { Cell, Standing } from "@/lib/features/invariants/answers";

export const STANDING_LOOKS: Record<Standing, { tone: Tone; icon: LucideIcon }> = {
  holding: { tone: "good", icon: Check },
  violated: { tone: "bad", icon: X },
  "never exercised": { tone: "neutral", icon: CircleDashed },
  "not applicable": { tone: "neutral", icon: Minus },
};

export const invariantPath = (code: string, params: { agent?: string; range: string }): string =>
  withQuery(`/invariants/${code}`, params);

export function StandingBadge({ standing }: { standing: Standing }) {
  return <Badge {...STANDING_LOOKS[standing]}>{standing}</Badge>;
}

const [BAR_WIDTH, HEIGHT] = [5, 10];

/** A bar for each slice of the range: tall with a violation, short when it held, and a dot with no test. */
export function Trend({ trend }: Pick<Cell, "trend">) {
  const kinds = trend.map(({ held, violated }) =>
    violated > 0
      ? ({ word: "violated", tone: "bad", height: HEIGHT } as const)
      : held > 0
        ? ({ word: "held", tone: "good", height: 4 } as const)
        : ({ word: "no test", tone: "neutral", height: 1 } as const),
  );
  return (
    <svg
      role="img"
      aria-label={`Oldest first: ${kinds.map(({ word }) => word).join(", ")}`}
      width={trend.length * BAR_WIDTH - 1}
      height={HEIGHT}
    >
      {kinds.map(({ tone, height }, slice) => (
        <rect
          key={slice}
          x={slice * BAR_WIDTH}
          y={HEIGHT - height}
          width={BAR_WIDTH - 1}
          height={height}
          fill={chartColor(tone)}
        />
      ))}
    </svg>
  );
}

export function BehindNotice({ since }: { since: number | null }) {
  if (since === null) return null;
  return (
    <Notice tone="warn">
      These figures are partial. Steps since <Time at={since} /> are recorded, but not counted yet.
    </Notice>
  );
}
