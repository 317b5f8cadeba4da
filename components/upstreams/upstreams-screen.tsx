"use client";
import { removeUpstream, setUpstream } from "@/app/(dashboard)/upstreams/actions";
import { type Live, useLive } from "@/components/live/use-live";
import { Card } from "@/components/ui/card";
import { FormDialog } from "@/components/ui/dialog";
import { Facts } from "@/components/ui/facts";
import { Checkbox, Input } from "@/components/ui/field";
import { formatActor } from "@/components/ui/format";
import { Link } from "@/components/ui/link";
import { Empty } from "@/components/ui/notice";
import { Page } from "@/components/ui/page";
import { Code, Name } from "@/components/ui/text";
import { RelativeTime } from "@/components/ui/time";
import type { UpstreamSummary } from "@/lib/features/fleet/upstreams/queries";

const PROTOCOL_CARDS = [
  {
    protocol: "openai",
    title: "OpenAI",
    serves: "Chat Completions and Responses, from OpenAI or any compatible server.",
    usualUrl: "https://api.openai.com/v1",
    urlHint: "What you would set as OPENAI_BASE_URL. It usually ends in /v1.",
    path: "/proxy/openai/v1",
  },
  {
    protocol: "anthropic",
    title: "Anthropic",
    serves: "Messages, from Anthropic or any compatible server.",
    usualUrl: "https://api.anthropic.com",
    urlHint: "What you would set as ANTHROPIC_BASE_URL, without /v1.",
    path: "/proxy/anthropic",
  },
];

interface Props {
  kind: (typeof PROTOCOL_CARDS)[number];
  upstream?: UpstreamSummary;
}

function SetUpstream({ kind: { protocol, title, usualUrl, urlHint }, upstream }: Props) {
  const keyHint = upstream?.hasKey
    ? "Leave it empty to keep the stored key. A new address needs the key again."
    : "It is stored encrypted, and never shown again. Leave it empty for a server that needs none.";
  return (
    <FormDialog
      small={upstream !== undefined}
      trigger={upstream ? "Change" : `Set the ${title} upstream`}
      title={`The ${title} upstream`}
      submitLabel="Save"
      submit={({ text, optional }) =>
        setUpstream({
          protocol,
          baseUrl: text("baseUrl").trim(),
          key: optional("key") ?? (text("keyless") ? null : undefined),
          provider: optional("provider"),
        })
      }
    >
      <Input
        label="Address"
        name="baseUrl"
        type="url"
        required
        defaultValue={upstream?.baseUrl ?? usualUrl}
        hint={urlHint}
      />
      <Input label="Provider's key" name="key" type="password" autoComplete="new-password" hint={keyHint} />
      {upstream?.hasKey && <Checkbox name="keyless" label="Remove the stored key" />}
      <Input
        label="Provider's name"
        name="provider"
        defaultValue={upstream?.provider ?? protocol}
        hint="Steps record it, and it decides how their tokens are priced."
      />
    </FormDialog>
  );
}

function UpstreamCard({ kind, upstream }: Props) {
  const { protocol, title, serves, path } = kind;
  if (!upstream) {
    return (
      <Card title={title} description={serves}>
        <Empty title="Not set" action={<SetUpstream kind={kind} />}>
          Requests to <Code>{path}</Code> are refused until it is.
        </Empty>
      </Card>
    );
  }
  const actions = (
    <>
      <SetUpstream kind={kind} upstream={upstream} />
      <FormDialog
        small
        trigger="Remove"
        title={`Remove the ${title} upstream`}
        submitLabel="Remove it"
        variant="stop"
        submit={() => removeUpstream({ protocol })}
      >
        <p>Its key is deleted, and every agent that uses it is refused from its next request.</p>
      </FormDialog>
    </>
  );
  const changed = (
    <>
      <RelativeTime at={upstream.updatedAt} /> by <Name>{formatActor(upstream.updatedBy)}</Name>
    </>
  );
  return (
    <Card title={title} description={serves} actions={actions}>
      <Facts
        items={{
          "Agents call": <Code>{path}</Code>,
          "Sent on to": <Code>{upstream.baseUrl}</Code>,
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
      Where the model proxy sends requests. <Link href="/agents">Agents</Link> send their Checksix keys, and never see
      the provider's.
    </>
  );
  return (
    <Page title="Upstreams" description={description}>
      <div className="grid gap-4 lg:grid-cols-2">
        {PROTOCOL_CARDS.map((kind) => (
          <UpstreamCard
            key={kind.protocol}
            kind={kind}
            upstream={upstreams.find(({ protocol }) => protocol === kind.protocol)}
          />
        ))}
      </div>
    </Page>
  );
}
