"use client";
import { removeUpstream, testUpstream } from "@/app/(dashboard)/upstreams/actions";
import { UnusedTags } from "@/components/agents/tags-field";
import { type Live, useLive } from "@/components/live/use-live";
import { Badge } from "@/components/ui/badge";
import { Card } from "@/components/ui/card";
import { FormDialog, RemoveDialog } from "@/components/ui/dialog";
import { Facts } from "@/components/ui/facts";
import { formatActor } from "@/components/ui/format";
import { Link } from "@/components/ui/link";
import { Empty, Notice } from "@/components/ui/notice";
import { Page } from "@/components/ui/page";
import { Code, Name } from "@/components/ui/text";
import { RelativeTime } from "@/components/ui/time";
import type { UpstreamSummary } from "@/lib/features/fleet/upstreams/queries";
import { PROTOCOL_WORDS } from "./protocols";
import { AddUpstream, ChangeUpstream } from "./set-upstream";

function Actions({ upstream }: { upstream: UpstreamSummary }) {
  const { name } = upstream;
  return (
    <>
      <FormDialog
        small
        trigger="Test"
        title={`Test ${name}`}
        submitLabel="Test it"
        submit={() => testUpstream({ name })}
        result={({ ok, result }) => <Notice tone={ok ? "good" : "bad"}>{result}</Notice>}
      >
        <p>This asks it for its list of models, with the stored key. No model is called, so it costs nothing.</p>
      </FormDialog>
      <ChangeUpstream upstream={upstream} />
      <RemoveDialog name={name} submit={() => removeUpstream({ name })}>
        <p>Its key is deleted. Its requests then go to the next upstream that serves them, or are refused.</p>
      </RemoveDialog>
    </>
  );
}

function Listed({ names, otherwise }: { names: string[]; otherwise: string }) {
  if (names.length === 0) return otherwise;
  return (
    <span className="flex flex-wrap gap-1">
      {[...new Set(names)].map((name) => (
        <Badge key={name}>{name}</Badge>
      ))}
    </span>
  );
}

function UpstreamCard({ upstream }: { upstream: UpstreamSummary }) {
  const { title, path } = PROTOCOL_WORDS[upstream.protocol];
  const changed = (
    <>
      <RelativeTime at={upstream.updatedAt} /> by <Name>{formatActor(upstream.updatedBy)}</Name>
    </>
  );
  return (
    <Card title={<Name>{upstream.name}</Name>} description={title} actions={<Actions upstream={upstream} />}>
      <Facts
        items={{
          "Agents call": <Code>{path}</Code>,
          "Sent on to": <Code>{upstream.baseUrl}</Code>,
          Models: <Listed names={upstream.models} otherwise="All that no other upstream names" />,
          "Agent tags": (
            <>
              <Listed names={upstream.tags} otherwise="Any agent" />
              <UnusedTags tags={upstream.tags} />
            </>
          ),
          Provider: <Name>{upstream.provider}</Name>,
          Key: upstream.hasKey ? "Stored, encrypted" : "None",
          Changed: changed,
        }}
      />
    </Card>
  );
}

export function UpstreamsScreen({ live }: { live: Live<UpstreamSummary[]> }) {
  const upstreams = useLive(live);
  const description = (
    <>
      Where the model proxy sends requests. Each goes to the upstream that names its model most exactly.{" "}
      <Link href="/agents">Agents</Link> send their Checksix keys, and never see the provider's.
    </>
  );
  return (
    <Page
      title="Upstreams"
      description={description}
      actions={<AddUpstream taken={upstreams.map(({ name }) => name)} />}
    >
      {upstreams.length === 0 && (
        <Card>
          <Empty title="No upstream is set">
            The model proxy refuses requests until you add one: OpenAI, Azure OpenAI, Anthropic, Gemini or a compatible
            server.
          </Empty>
        </Card>
      )}
      <div className="grid gap-4 lg:grid-cols-2">
        {upstreams.map((upstream) => (
          <UpstreamCard key={upstream.name} upstream={upstream} />
        ))}
      </div>
    </Page>
  );
}
