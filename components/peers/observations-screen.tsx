"use client";
import { type Live, useLive } from "@/components/live/use-live";
import { ButtonLink } from "@/components/ui/button";
import { formatCount } from "@/components/ui/format";
import { Link, NameLink } from "@/components/ui/link";
import { runPath } from "@/components/ui/links";
import { Page } from "@/components/ui/page";
import { EmptyPage, Pager } from "@/components/ui/pager";
import { TableCard } from "@/components/ui/table";
import { Name } from "@/components/ui/text";
import { Time } from "@/components/ui/time";
import type { Observations } from "@/lib/features/peers/observations-screen";
import { VerifyPeer } from "./verify-peer";
import { BASIS_WORDS, peerLabel, tracePath } from "./words";

export function ObservationsScreen({ live }: { live: Live<Observations> }) {
  const { agent, peer, rows, next } = useLive(live);
  return (
    <Page
      title={
        <>
          What <Name>{agent}</Name> read from <Name>{peerLabel(peer)}</Name>
        </>
      }
      description="Provenance receipts, newest first."
      actions={peer && <VerifyPeer agent={agent} peer={peer} />}
    >
      <TableCard
        label="Provenance receipts"
        rows={rows}
        keyOf={({ observation }) => observation}
        empty={
          <EmptyPage
            title="Nothing is attributed to this peer"
            action={<ButtonLink href="/peers">Go to peers</ButtonLink>}
          />
        }
        columns={[
          { header: "Time", cell: ({ at }) => <Time at={at} /> },
          {
            header: "Run",
            cell: ({ run, runId, observation }) => <NameLink href={runPath(runId, observation)} name={run} />,
          },
          { header: "Channel", wide: true, cell: ({ channel }) => channel && <Name>{channel}</Name> },
          { header: "How we know", wide: true, cell: ({ basis }) => BASIS_WORDS[basis] },
          { header: "Bytes", right: true, wide: true, cell: ({ bytes }) => formatCount(bytes) },
          {
            header: "Trace",
            buttons: true,
            cell: ({ observation }) => <Link href={tracePath(observation)}>Trace forward</Link>,
          },
        ]}
      />
      <Pager next={next} />
    </Page>
  );
}
