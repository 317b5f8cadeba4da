"use client";
import { usePathname } from "next/navigation";
import { useFleet } from "@/components/live/session";
import { ButtonLink } from "@/components/ui/button";
import { formatActor, plural, someOf } from "@/components/ui/format";
import { Link } from "@/components/ui/link";
import { Notice } from "@/components/ui/notice";
import { Prose, Sentence } from "@/components/ui/text";
import { receiptPath } from "@/lib/features/kill-switch/halts/alerts";
import type { HaltStatus } from "@/lib/features/kill-switch/halts/answers";
import { describeScope } from "@/lib/features/kill-switch/halts/scope";
import { describeProgress } from "@/lib/features/kill-switch/halts/words";
import { describeInstance } from "@/lib/features/kill-switch/instances/identity";
import { isOfAnotherTeam } from "@/lib/rules/scope";
import { ResumeButton } from "./resume-button";

const MAX_BANNERS = 3;

function Progress({ recorded, progress, releasedAgents }: HaltStatus) {
  if (!recorded)
    return "It is in force on this server, but the store has not recorded it. Who has stopped is not known.";
  if (!progress) return null;
  const { confirmed, waiting, stragglers } = progress;
  const notYet = waiting > 0 ? ` Not known to have stopped: ${someOf(stragglers.map(describeInstance), waiting)}.` : "";
  const resumed = releasedAgents.length > 0 ? ` Resumed: ${someOf(releasedAgents)}.` : "";
  return <Sentence>{`${describeProgress(confirmed, waiting)}.${notYet}${resumed}`}</Sentence>;
}

function Banner({ halt }: { halt: HaltStatus }) {
  const { id, scope, actor, reason, drillId, recorded } = halt;
  const hasReport = drillId !== null && !isOfAnotherTeam(scope);
  const href = hasReport ? `/drills/${drillId}` : receiptPath(id);
  // The halt's own screen has these already.
  const actions = usePathname() !== href && recorded && (
    <>
      <ButtonLink small href={href}>
        {hasReport ? "Drill report" : "Receipt"}
      </ButtonLink>
      {!drillId && <ResumeButton small halt={halt} />}
    </>
  );
  return (
    <Notice tone={drillId ? "waiting" : "bad"} actions={actions}>
      <p className="flex flex-wrap gap-x-1">
        <Sentence className="font-semibold">{`${drillId ? "A drill" : formatActor(actor)} halted ${describeScope(scope)}:`}</Sentence>{" "}
        <Prose className="line-clamp-2">{reason}</Prose>
      </p>
      <Progress {...halt} />
    </Notice>
  );
}

/** On every page, for as long as a halt is in force. It cannot be dismissed. */
export function HaltBanner() {
  const { halts, inForce } = useFleet();
  if (halts.length === 0) return null;
  return (
    <div className="flex flex-col gap-2 print:hidden">
      {halts.slice(0, MAX_BANNERS).map((halt) => (
        <Banner key={halt.id} halt={halt} />
      ))}
      {halts.length > MAX_BANNERS && (
        <p>
          <Link href="/halts?state=in-force">
            {plural(inForce.real + inForce.drills - MAX_BANNERS, "more halt")} in force
          </Link>
        </p>
      )}
    </div>
  );
}
