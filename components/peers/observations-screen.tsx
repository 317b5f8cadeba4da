"use client";
import { type Live, useLive } from "@/components/live/use-live";
import { ButtonLink } from "@/components/ui/button";
import { Card } from "@/components/ui/card";
import { formatCount } from "@/components/ui/format";
import { Link } from "@/components/ui/link";
import { runPath } from "@/components/ui/links";
import { Empty } from "@/components/ui/notice";
import { Page } from "@/components/ui/page";
import { Pager } from "@/components/ui/pager";
import { Table } from "@/components/ui/table";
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
      <Card flush>
        <Table
          label="Provenance receipts"
          rows={rows}
          keyOf={({ observation }) => observation}
          empty={
            <Empty
              title="Nothing is attributed to this peer"
              action={<ButtonLink href="/peers">Go to peers</ButtonLink>}
            />
          }
          columns={[
            { header: "Time", cell: ({ at }) => <Time at={at} /> },
            {
              header: "Run",
              cell: ({ run, runId, observation }) => (
                <Link href={runPath(runId, observation)}>
                  <Name>{run}</Name>
                </Link>
              ),
            },
            { header: "Channel", wide: true, cell: ({ channel }) => channel && <Name>{channel}</Name> },
            { header: "How we know", wide: true, cell: ({ basis }) => BASIS_WORDS[basis] },
            { header: "Bytes", right: true, wide: true, cell: ({ bytes }) => formatCount(bytes) },
            {
              header: "Trace",
              right: true,
              hideHeader: true,
              cell: ({ observation }) => <Link href={tracePath(observation)}>Trace forward</Link>,
            },
          ]}
        />
      </Card>
      <Pager next={next} />
    </Page>
  );
}
