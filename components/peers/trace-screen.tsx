"use client";
import { type Live, useLive } from "@/components/live/use-live";
import { Badge, OutcomeBadge } from "@/components/ui/badge";
import { ButtonLink } from "@/components/ui/button";
import { Card, CardLink, CardNote } from "@/components/ui/card";
import { plural } from "@/components/ui/format";
import { NameLink } from "@/components/ui/link";
import { runPath } from "@/components/ui/links";
import { Notice } from "@/components/ui/notice";
import { Page } from "@/components/ui/page";
import { TableCard } from "@/components/ui/table";
import { Name } from "@/components/ui/text";
import { Time } from "@/components/ui/time";
import type { ReachedRun } from "@/lib/features/peers/answers";
import type { Trace } from "@/lib/features/peers/trace";
import { ProvenanceFacts } from "./provenance-facts";

const VIA_WORDS = {
  origin: "It was observed here",
  output: "It read the output of ",
  child: "It began as a child of ",
};

function Reached({ reached, from }: { reached: ReachedRun; from: ReachedRun | undefined }) {
  const { runId, agent, run, seq, via, acts, moreActs } = reached;
  return (
    <TableCard
      title={
        <>
          <Name>{agent}</Name>, run <Name>{run}</Name>
        </>
      }
      description={
        <>
          {VIA_WORDS[via]}
          {from && <Name>{`${from.agent}, run ${from.run}`}</Name>}.
          {moreActs && ` These are its first ${acts.length} acts since.`}
        </>
      }
      actions={<CardLink href={runPath(runId, seq)}>Open the run</CardLink>}
      label={`Acts of ${agent} in ${run}`}
      rows={acts}
      keyOf={(act) => act.seq}
      empty={<CardNote>It has not acted or responded since.</CardNote>}
      columns={[
        {
          header: "Act",
          cell: (act) => (
            <>
              <NameLink
                href={runPath(runId, act.seq)}
                name={act.stage === "respond" ? "A response" : (act.tool ?? "An unknown tool")}
              />{" "}
              {act.ok === false && <Badge>failed</Badge>}
            </>
          ),
        },
        { header: "Outcome", right: true, cell: ({ outcome }) => <OutcomeBadge outcome={outcome} /> },
        { header: "Time", right: true, cell: ({ at }) => <Time at={at} /> },
      ]}
    />
  );
}

export function TraceScreen({ live }: { live: Live<Trace> }) {
  const { receipt, runs, truncated } = useLive(live);
  return (
    <Page
      title={`Trace of observation ${receipt.seq}`}
      description={`It reached ${plural(runs.length, "run")}, as far as matching text and child runs show. A paraphrase leaves no trace, and reaching an act does not mean that it caused it.`}
      actions={<ButtonLink href={runPath(receipt.runId, receipt.seq)}>Open the observation</ButtonLink>}
    >
      {truncated && <Notice tone="warn">It reached more runs than are shown. Trace on from a later one.</Notice>}
      <Card title="Provenance">
        <ProvenanceFacts receipt={receipt} />
      </Card>
      {runs.map((reached) => (
        <Reached key={reached.runId} reached={reached} from={runs.find(({ runId }) => runId === reached.fromRunId)} />
      ))}
    </Page>
  );
}
