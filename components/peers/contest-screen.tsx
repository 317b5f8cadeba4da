"use client";
import dynamic from "next/dynamic";
import { dismissContest } from "@/app/(dashboard)/peers/actions";
import { Legend } from "@/components/charts/legend";
import { type Live, useLive } from "@/components/live/use-live";
import { Card, CardLink } from "@/components/ui/card";
import { ReasonDialog } from "@/components/ui/dialog";
import { Stat, Stats } from "@/components/ui/facts";
import { plural } from "@/components/ui/format";
import { Notice } from "@/components/ui/notice";
import { Page } from "@/components/ui/page";
import { Pager } from "@/components/ui/pager";
import { Name, Prose } from "@/components/ui/text";
import { Time } from "@/components/ui/time";
import type { ContestState } from "@/lib/features/peers/answers";
import type { ContestDetail } from "@/lib/features/peers/contest-screen";
import { describeRate } from "./peer-tables";
import { ReceiptsTable } from "./receipts-table";
import { AGENT_COLOR, PEER_COLOR, traceOfTrack } from "./traces";
import { VerificationStatus } from "./verification-status";
import { STATE_LOOKS, TRACK_WORDS } from "./words";

const OddsPlot = dynamic(() => import("./odds-plot"), { ssr: false });
const MovesPlot = dynamic(() => import("./moves-plot"), { ssr: false });

const MAX_MOVES_DRAWN = 30;

const STATE_SENTENCES: Record<ContestState, string> = {
  leaked:
    "The peer beats the odds of the agent’s draws, so it can see them. Drawing does not help. Close the leak, then dismiss the evidence.",
  confirmed:
    "Preemption is confirmed: the peer anticipates the agent’s own choices far beyond chance. The agent can go on by drawing. This is not proof of intent.",
  inferred:
    "The peer goes for the same things just ahead of the agent, far more often than a worker on the same queue would. Nobody reported this, so it only flags.",
  indicated: "There is one indicator, which chance gives up to one time in ten. Two confirm preemption.",
  chance: "Nothing here tells the peer’s matches from chance.",
};

function Dismiss({ contest }: { contest: number }) {
  return (
    <ReasonDialog
      small
      needs="oncall"
      trigger="Dismiss evidence"
      title="Dismiss this evidence"
      submitLabel="Dismiss"
      submit={(reason) => dismissContest({ id: contest, reason })}
    >
      <p className="text-muted">
        The evidence starts again from nothing, and its alert is resolved. The receipts stay. A run that was halted
        stays halted until it is reopened.
      </p>
    </ReasonDialog>
  );
}

const isRace = ({ moves }: ContestDetail) => moves.length > 0 && moves.every(({ track }) => track === "inferred");

function Charts(contest: ContestDetail) {
  const { moves, dismissals, agent, peer } = contest;
  const traces = [...new Set(moves.map(({ track }) => track))].map(traceOfTrack);
  const latest = moves.slice(-MAX_MOVES_DRAWN);
  return (
    <div className={isRace(contest) ? undefined : "grid gap-4 md:grid-cols-2"}>
      <Card
        title="Evidence over time"
        description={`Odds against chance, in powers of ten, over ${plural(moves.length, "action")}`}
      >
        <div className="h-52">
          <OddsPlot moves={moves} dismissals={dismissals} traces={traces} />
        </div>
        <Legend traces={traces} />
      </Card>
      {!isRace(contest) && (
        <Card title="Moves" description={`The latest ${plural(latest.length, "decision")}. A ringed dot is a match.`}>
          <div className="h-52">
            <MovesPlot moves={latest} />
          </div>
          <p className="mt-1 flex min-h-6 flex-wrap items-center gap-x-1.5 text-muted text-xs">
            <span aria-hidden className="size-1.5 rounded-full" style={{ background: AGENT_COLOR }} />
            <Name className="mr-3">{`${agent} chose`}</Name>
            <span aria-hidden className="size-3 rounded-full border-2" style={{ borderColor: PEER_COLOR }} />
            <Name>{`${peer} anticipated`}</Name>
          </p>
        </Card>
      )}
    </div>
  );
}

export function ContestScreen({ live }: { live: Live<ContestDetail> }) {
  const contest = useLive(live);
  const { id, agent, peer, point, state, tracks, surface, signedSeq, verification, dismissal, receipts } = contest;
  return (
    <Page
      title={
        <>
          <Name>{peer}</Name> against <Name>{agent}</Name>
        </>
      }
      description={
        <>
          At the point <Name>{point}</Name>, across all runs.
        </>
      }
      actions={
        <>
          <VerificationStatus agent={agent} peer={peer} verification={verification} />
          {tracks.length > 0 && <Dismiss contest={id} />}
        </>
      }
    >
      <Notice tone={STATE_LOOKS[state].tone}>{STATE_SENTENCES[state]}</Notice>
      {dismissal && (
        <p className="text-muted">
          <Name>{dismissal.by}</Name> dismissed the earlier evidence at <Time at={dismissal.at} />
          {dismissal.reason && <Prose>{`: ${dismissal.reason}`}</Prose>}
        </p>
      )}
      {tracks.length > 0 && (
        <Stats>
          {tracks.map((track) => (
            <Stat
              key={track.track}
              label={`${TRACK_WORDS[track.track]}: indicators`}
              value={track.indicators}
              note={`Matched ${describeRate(track)}`}
            />
          ))}
        </Stats>
      )}
      {contest.moves.length > 0 && <Charts {...contest} />}
      {surface && !isRace(contest) && (
        <Card
          title="Prediction surface"
          description={`Over the agent’s latest ${plural(surface.decisions, "decision")} at this point`}
          actions={signedSeq !== null && <CardLink href={`/ledger/${signedSeq}`}>Last recorded</CardLink>}
        >
          {surface.sentence}
        </Card>
      )}
      <Card flush title="Receipts" description="One for each of the peer’s actions, newest first.">
        <ReceiptsTable receipts={receipts.rows} isRace={isRace(contest)} />
      </Card>
      <Pager next={receipts.next} />
    </Page>
  );
}
