"use client";
import { usePerson } from "@/components/live/session";
import { type Live, useLive } from "@/components/live/use-live";
import { StepBadge } from "@/components/ui/badge";
import { Card } from "@/components/ui/card";
import { Facts } from "@/components/ui/facts";
import { formatCount } from "@/components/ui/format";
import { AgentLink, NameLink } from "@/components/ui/link";
import { runPath } from "@/components/ui/links";
import { Notice } from "@/components/ui/notice";
import { Page } from "@/components/ui/page";
import { ReasonText } from "@/components/ui/reason";
import { Code, Content, Prose } from "@/components/ui/text";
import { Time } from "@/components/ui/time";
import type { EntryDetail } from "@/lib/features/records/queries";
import { DownloadLink } from "./download";

export function EntryScreen({ live }: { live: Live<EntryDetail> }) {
  const { leaf, leafText, content, contentCut, contentMatches, head, leafHash, proof, included, hidesNames } =
    useLive(live);
  const { readsContent } = usePerson();
  const { seq, kind, at, actor, agent, run, runId, outcome, reason } = leaf;
  return (
    <Page
      title={`Entry ${seq}`}
      actions={<DownloadLink href={`/v1/ledger/entries/${seq}/evidence`}>Evidence</DownloadLink>}
    >
      {hidesNames ? (
        <Notice>
          The name of another team’s agent is hidden here, so this text cannot be checked against its proof.
        </Notice>
      ) : included && contentMatches !== false ? (
        <Notice tone="good">
          Its proof leads to the root of this store’s {formatCount(head.size)} entries. To check that without trusting
          this server, download the evidence and run <code className="font-mono">checksix ledger verify FILE</code>.
        </Notice>
      ) : (
        <Notice tone="bad">
          {included ? "Its content does not match its leaf" : "Its proof does not lead to the root"}, so the store was
          changed. Run <code className="font-mono">checksix ledger verify</code>.
        </Notice>
      )}
      <Card>
        <Facts
          items={{
            Kind: <code className="font-mono">{[kind, leaf.stage].filter(Boolean).join(" ")}</code>,
            Time: <Time at={at} full />,
            By: <Prose>{actor}</Prose>,
            Agent: agent && <AgentLink name={agent} />,
            Run: runId && <NameLink href={runPath(runId, seq)} name={run ?? String(runId)} />,
            Outcome: outcome && <StepBadge outcome={outcome} traced={leaf.kind === "step" && leaf.facts?.traced} />,
            Reason: reason && <ReasonText reason={reason} findings={leaf.findings} />,
          }}
        />
      </Card>
      <Card title="Leaf" description={!hidesNames && "Exactly the text that is hashed."}>
        <Content label="Leaf" text={leafText} />
      </Card>
      {leaf.contentDigest && (
        <Card
          title="Content"
          description={
            contentCut
              ? "Only its start is shown. The evidence file has all of it."
              : "Stored beside the leaf, which holds its salted digest."
          }
        >
          {content === null ? (
            <p className="text-muted">
              {readsContent
                ? "It is gone. Verifying the ledger shows whether an erasure is on the record."
                : "Your role does not read content."}
            </p>
          ) : (
            <Content text={content} />
          )}
        </Card>
      )}
      <Card
        title="Inclusion proof"
        description="The leaf’s hash, joined with each sibling in turn, gives the root (RFC 6962)."
      >
        <Facts
          items={{
            "Leaf hash": <Code>{leafHash}</Code>,
            ...Object.fromEntries(proof.map((hash, level) => [`Sibling ${level + 1}`, <Code key={hash}>{hash}</Code>])),
            Root: <Code>{head.root}</Code>,
          }}
        />
      </Card>
    </Page>
  );
}
