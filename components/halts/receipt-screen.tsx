"use client";
import { DownloadLink } from "@/components/ledger/download";
import { useFleet } from "@/components/live/session";
import { type Live, useLive } from "@/components/live/use-live";
import { FindingsList } from "@/components/runs/findings-list";
import { ButtonLink } from "@/components/ui/button";
import { Card, CardLink, CardNote } from "@/components/ui/card";
import { Facts, Stat, Stats } from "@/components/ui/facts";
import { AgentFilter, Filters, SelectFilter } from "@/components/ui/filters";
import { formatActor, formatCount, formatDuration, plural } from "@/components/ui/format";
import { Link, NameLink } from "@/components/ui/link";
import { withQuery } from "@/components/ui/links";
import { Notice } from "@/components/ui/notice";
import { Page } from "@/components/ui/page";
import { Code, Prose } from "@/components/ui/text";
import { Time } from "@/components/ui/time";
import { useUrlParams } from "@/components/ui/use-url-params";
import type { ReceiptScreenData } from "@/lib/features/kill-switch/halts/queries";
import { describeScope } from "@/lib/features/kill-switch/halts/scope";
import { STATE_WORDS } from "@/lib/features/kill-switch/halts/words";
import { isOfAnotherTeam } from "@/lib/rules/scope";
import { LateActs, OpenPermits, ReceiptInstances, RetiredInstances } from "./receipt-tables";
import { ResumeButton } from "./resume-button";
import { Timeline } from "./timeline";
import { TripSummary } from "./trip-summary";

const STATES = ["stopped", "blocked", "stopping", "silent", "unstoppable", "resumed"] as const;
const STATE_NOTES = {
  stopped: "work has ended",
  stopping: "heard, still working",
  blocked: "refused when they asked",
  silent: "unknown",
  unstoppable: "only recorded",
  resumed: "let out early",
};

export function Verdict({
  waiting,
  counts,
  releasedAt,
  resumed,
  slowestMs,
  unnamed,
  retired,
  stillOpen,
}: ReceiptScreenData) {
  if (waiting > 0) {
    const tense = releasedAt === null ? (waiting === 1 ? "is" : "are") : waiting === 1 ? "was" : "were";
    return (
      <Notice tone="warn">
        {plural(waiting, "instance")} {tense} not known to have stopped.
        {releasedAt === null &&
          " None can get a new permit. To end work in flight, end the process or take away what its tools need."}
        {counts.unstoppable > 0 && " An agent that is only recorded asks for no permits, and goes on until you end it."}
      </Notice>
    );
  }
  if (counts.total + retired.length === 0)
    return <Notice>No instance was known in this scope. Any that asks under the halt is refused.</Notice>;
  const doubts = [
    resumed.length > 0 && `${plural(resumed.length, "agent")} resumed early, and may be working.`,
    unnamed.length > 0 && "Steps that name no instance cannot be accounted for.",
    retired.length > 0 && `${plural(retired.length, "instance")} retired without confirming.`,
    stillOpen > 0 && `No act has reported on ${plural(stillOpen, "permit")}.`,
  ].filter(Boolean);
  return (
    <Notice tone={doubts.length > 0 ? "neutral" : "good"}>
      {plural(counts.confirmed, "instance")} stopped{counts.confirmed > 0 && `, within ${formatDuration(slowestMs)}`}.{" "}
      {doubts.join(" ")}
    </Notice>
  );
}

function Attribution({ at, actor, reason }: { at: number; actor: string; reason: string | null }) {
  return (
    <>
      <Time at={at} full />, by <Prose>{formatActor(actor)}</Prose>:{" "}
      {reason === null ? "(erased)" : <Prose>{reason}</Prose>}
    </>
  );
}

function ResumedEarly({ resumed }: ReceiptScreenData) {
  return (
    <Card
      title="Resumed early"
      description="The halt does not hold these agents, nor child runs that it reached only through them."
    >
      <ul className="flex flex-col gap-2">
        {resumed.map((release) => (
          <li key={release.seq}>
            <NameLink href={`/ledger/${release.seq}`} name={release.agent} />, <Attribution {...release} />
          </li>
        ))}
      </ul>
    </Card>
  );
}

function OnTheRecord({
  id,
  seq,
  at,
  actor,
  reason,
  releasedAt,
  releasedBy,
  releaseReason,
  taggedAgents,
}: ReceiptScreenData) {
  return (
    <Facts
      items={{
        Halted: <Attribution at={at} actor={actor} reason={reason} />,
        "Had the tag": taggedAgents.length > 0 && <Prose>{taggedAgents.join(", ")}</Prose>,
        Released: releasedAt !== null && (
          <Attribution at={releasedAt} actor={releasedBy ?? ""} reason={releaseReason} />
        ),
        Recorded: (
          <>
            <Link href={`/ledger/${seq}`}>Entry {seq}</Link> <Code>{id}</Code>
          </>
        ),
      }}
    />
  );
}

function FindingsBefore({ seq, scope, findingsBefore }: ReceiptScreenData) {
  const before = { before: seq, agent: "agent" in scope ? scope.agent : undefined };
  return (
    <Card
      flush
      title="Findings before the halt"
      description="The latest in its scope. Open a run to see the step."
      actions={<CardLink href={withQuery("/findings", before)}>Earlier ones</CardLink>}
    >
      <FindingsList
        rows={findingsBefore}
        empty={
          <CardNote>
            No check had found anything. <Link href={withQuery("/ledger", before)}>Read the steps before the halt</Link>
            .
          </CardNote>
        }
      />
    </Card>
  );
}

const shownOf = (shown: number, total: number): string =>
  shown < total ? ` Showing ${shown} of ${formatCount(total)}.` : "";

export function ReceiptScreen({ live }: { live: Live<ReceiptScreenData> }) {
  const receipt = useLive(live);
  const { id, scope, drillId, counts, instances, unnamed, openPermits, lateActs, retired } = receipt;
  const fleet = useFleet();
  // The core's word is the fresher, but it lists only the weightiest halts.
  const mayBeUnlisted = fleet.halts.length < fleet.inForce.real + fleet.inForce.drills && receipt.releasedAt === null;
  const inForce = fleet.halts.find((halt) => halt.id === id) ?? (mayBeUnlisted ? receipt : undefined);
  const { hrefWith, params } = useUrlParams();
  const canRetire = inForce !== undefined && receipt.waiting > 0;
  const states = STATES.filter((state) => counts[state] > 0 || (state !== "resumed" && state !== "unstoppable"));
  const actions = drillId
    ? !isOfAnotherTeam(scope) && <ButtonLink href={`/drills/${drillId}`}>The drill’s report</ButtonLink>
    : inForce && <ResumeButton halt={inForce} />;
  return (
    <Page
      title={<Prose>{`${drillId ? "Drill" : "Halt"} of ${describeScope(scope)}`}</Prose>}
      actions={
        <>
          <DownloadLink href={`/v1/halts/${id}/evidence`}>Evidence</DownloadLink>
          {actions}
        </>
      }
    >
      <Verdict {...receipt} />
      {receipt.trips.length > 0 && (
        <Card
          title="What tripped it"
          description="Open a run to see the step. Once the halt is released, these runs count no more."
        >
          <div className="flex max-h-80 flex-col gap-3 overflow-y-auto">
            {receipt.trips.map((trip) => (
              <TripSummary key={trip.seq} trip={trip} />
            ))}
          </div>
        </Card>
      )}
      <Stats>
        {states.map((state) => (
          <Stat
            key={state}
            label={state[0]?.toUpperCase() + state.slice(1)}
            value={formatCount(counts[state])}
            note={STATE_NOTES[state]}
            href={hrefWith({ state })}
          />
        ))}
      </Stats>
      {receipt.resumed.length > 0 && <ResumedEarly {...receipt} />}
      <Filters>
        <SelectFilter name="state" label="State" any="Any state" options={Object.keys(STATE_WORDS)} />
        <AgentFilter />
      </Filters>
      <Card
        flush
        title="Instances"
        description={`Those not known to have stopped first, then the slowest.${shownOf(instances.length, receipt.matching)}`}
      >
        <ReceiptInstances
          rows={instances}
          alive={receipt.alive}
          canRetire={canRetire}
          empty={params.size > 0 ? "No instance matches." : "No instance was known in this scope."}
        />
      </Card>
      {unnamed.length > 0 && (
        <Card
          flush
          title="Steps that name no instance"
          description="Any number of processes may stand behind each of these."
        >
          <ReceiptInstances rows={unnamed} canRetire={false} empty="" />
        </Card>
      )}
      {!drillId && !isOfAnotherTeam(scope) && <FindingsBefore {...receipt} />}
      <Card
        flush
        title="Permits open at the halt"
        description={`Tool calls that were in flight.${shownOf(openPermits.length, receipt.permitCount)}`}
      >
        <OpenPermits rows={openPermits} />
      </Card>
      <Card
        flush
        title="Acts that landed after it"
        description={`Check what these changed.${shownOf(lateActs.length, receipt.lateActCount)}`}
      >
        <LateActs rows={lateActs} />
      </Card>
      {retired.length > 0 && (
        <Card flush title="Retired without confirming">
          <RetiredInstances rows={retired} canRetire={canRetire} />
        </Card>
      )}
      <Card flush title="Timeline" description="For the post-mortem, oldest first.">
        <Timeline events={receipt.timeline} timeOf={(at) => <Time at={at} />} />
      </Card>
      <Card title="On the record">
        <OnTheRecord {...receipt} />
      </Card>
    </Page>
  );
}
