"use client";
import clsx from "clsx";
import { CircleHelp, OctagonMinus, Play, Siren } from "lucide-react";
import { useCoreHeard } from "@/components/live/connection";
import { useFleet } from "@/components/live/session";
import { Badge } from "@/components/ui/badge";
import { formatCount, plural, someOf } from "@/components/ui/format";
import { Link } from "@/components/ui/link";
import { Prose } from "@/components/ui/text";
import type { FleetStatus } from "@/lib/features/kill-switch/halts/answers";
import type { Readiness } from "@/lib/features/kill-switch/instances/answers";
import { describeInstance } from "@/lib/features/kill-switch/instances/identity";
import { describeReadiness } from "@/lib/features/kill-switch/instances/words";

/** Names are never cut, and the header must stay low. The link leads to them all. */
const MAX_NAMED = 1;

function HaltBadge({ halts, inForce }: Pick<FleetStatus, "halts" | "inForce">) {
  const real = halts.filter(({ drillId }) => drillId === null);
  if (halts.length === 0) return <Badge icon={Play}>No halt in force</Badge>;
  if (real.length === 0)
    return (
      <Badge tone="waiting" icon={Siren}>
        Drill under way
      </Badge>
    );
  const everything = real.some(({ scope, releasedAgents }) => scope.kind === "fleet" && releasedAgents.length === 0);
  return (
    <Badge tone="bad" icon={OctagonMinus}>
      {everything ? "Fleet halted" : `${plural(inForce.real, "halt")} in force`}
    </Badge>
  );
}

function ReadinessLink({ ready, total, unready, unnamedAgents }: Readiness) {
  const rest = [
    ...unready.map(describeInstance),
    ...unnamedAgents.map((agent) => describeInstance({ agent, instance: "" })),
  ];
  return (
    <Link
      href="/halts#instances"
      className={clsx(
        "block min-w-0 max-w-full py-1 text-xs hover:underline",
        rest.length > 0 ? "text-warn" : "text-muted",
      )}
    >
      <span className="block truncate sm:hidden">
        {total === 0 ? "No instances" : `${formatCount(ready)} of ${formatCount(total)} stoppable`}
      </span>
      <span className="max-sm:hidden">
        {describeReadiness({ ready, total })}
        {rest.length > 0 && (
          <Prose>{`. Not ready: ${someOf(rest.slice(0, MAX_NAMED), total - ready + unnamedAgents.length)}`}</Prose>
        )}
      </span>
    </Link>
  );
}

/** In the header of every page. */
export function FleetState() {
  const [{ halts, inForce, readiness }, heard] = [useFleet(), useCoreHeard()];
  if (!heard)
    return (
      <Badge tone="warn" icon={CircleHelp}>
        Fleet state unknown
      </Badge>
    );
  return (
    <div className="flex items-start max-sm:flex-col sm:items-center sm:gap-3">
      <span className="flex max-w-full shrink-0">
        <HaltBadge halts={halts} inForce={inForce} />
      </span>
      <ReadinessLink {...readiness} />
    </div>
  );
}
