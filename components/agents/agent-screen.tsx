"use client";
import { addKey, reinstateAgent, retireAgent, revokeKey, setTags } from "@/app/(dashboard)/agents/actions";
import { CredentialsCard } from "@/components/access/credentials-card";
import { ExpiryField, expiryOf } from "@/components/access/expiry";
import { ConnectAgent } from "@/components/connect/connect-agent";
import { AgentInstances } from "@/components/halts/instances-card";
import { HaltButton } from "@/components/halts/kill-switch";
import { type Live, useLive, useSource } from "@/components/live/use-live";
import { RunsTable } from "@/components/runs/runs-table";
import { StepsChart } from "@/components/runs/steps-chart";
import { Badge } from "@/components/ui/badge";
import { ButtonLink } from "@/components/ui/button";
import { Card, CardLink } from "@/components/ui/card";
import { FormDialog } from "@/components/ui/dialog";
import { Facts } from "@/components/ui/facts";
import { Input, ReasonField } from "@/components/ui/field";
import { RangeControl } from "@/components/ui/filters";
import { formatCount, formatMicroUsd, plural } from "@/components/ui/format";
import { withQuery } from "@/components/ui/links";
import { Empty, Notice } from "@/components/ui/notice";
import { Page } from "@/components/ui/page";
import { Prose } from "@/components/ui/text";
import type { AgentDetail } from "@/lib/pipeline/screens/agents";
import { AgentState } from "./agent-state";
import { TagsField } from "./tags-field";

function PolicySummary({ name, policy: { maxCycles, budget = {}, tools } }: AgentDetail) {
  const limits = [
    budget.tokens !== undefined && plural(budget.tokens, "token"),
    budget.usd !== undefined && formatMicroUsd(budget.usd * 1e6),
    budget.toolCalls !== undefined && plural(budget.toolCalls, "tool call"),
  ].filter(Boolean);
  return (
    <Card
      title="Policy"
      actions={
        <ButtonLink small href={withQuery("/policy", { agent: name })}>
          Open the policy
        </ButtonLink>
      }
    >
      <Facts
        items={{
          "Cycles in a run": formatCount(maxCycles),
          "Budget of a run": limits.join(", ") || "no limit",
          Tools: tools ? <Prose>{tools.join(", ") || "none"}</Prose> : "any",
        }}
      />
    </Card>
  );
}

function Keys({ name, keys, retired }: AgentDetail) {
  const add = (
    <FormDialog
      needs="admin"
      small
      wide
      trigger="Add a key"
      submitLabel="Add"
      submit={(values) => addKey({ name, label: values.optional("label"), expiresAt: expiryOf(values) })}
      result={({ id, key }) => <ConnectAgent keyId={id} agentKey={key} />}
    >
      <Input label="Label" name="label" hint="Optional." />
      <ExpiryField />
    </FormDialog>
  );
  return (
    <CredentialsCard
      title="Keys"
      description="To rotate: add a second, deploy it, then revoke the first."
      actions={!retired && add}
      kind="key"
      rows={keys}
      revoke={revokeKey}
      empty={<Empty title="No key">This agent cannot step until an admin adds one.</Empty>}
    />
  );
}

function Retirement({ name, retired }: AgentDetail) {
  const instances = useSource("instances", { agent: name }).data?.rows;
  const connected = instances?.find(({ standing }) => standing === "ready" || standing === "probe_unanswered");
  if (retired)
    return (
      <FormDialog needs="admin" trigger="Reinstate" submitLabel="Reinstate it" submit={() => reinstateAgent({ name })}>
        <p>It returns to the lists, with its tags and its policy. Then add a key.</p>
      </FormDialog>
    );
  return (
    <FormDialog
      needs="admin"
      trigger="Retire"
      lockedBecause={connected && `The instance ${connected.instance} is still connected. End its process first.`}
      title={`Retire ${name}`}
      submitLabel="Retire it"
      variant="stop"
      submit={({ text }) => retireAgent({ name, reason: text("reason") })}
    >
      <p>Its keys end, and it leaves the lists. Its history stays. End its processes first.</p>
      <ReasonField />
    </FormDialog>
  );
}

export function AgentScreen({ live }: { live: Live<AgentDetail> }) {
  const agent = useLive(live);
  const { name, tags, steps, runs } = agent;
  return (
    <Page
      title={<Prose>{name}</Prose>}
      description={
        <span className="flex flex-wrap gap-1">
          <AgentState name={name} />
          {tags.map((tag) => (
            <Badge key={tag}>
              <bdi>tag: {tag}</bdi>
            </Badge>
          ))}
        </span>
      }
      actions={
        <>
          <RangeControl range={steps.range} />
          <FormDialog
            needs="admin"
            trigger="Edit tags"
            submitLabel="Save"
            submit={({ list }) => setTags({ name, tags: list("tags") })}
          >
            <TagsField
              isOfAgent
              label="Tags"
              initial={tags}
              hint="With commas between. Halts over a tag follow the change at once."
            />
          </FormDialog>
          <Retirement {...agent} />
          {!agent.retired && <HaltButton scope={{ kind: "agent", agent: name }} label="Halt this agent" />}
        </>
      }
    >
      {agent.retired && <Notice>This agent is retired, and has no key. Its history is kept.</Notice>}
      <StepsChart series={steps} agent={name} />
      <AgentInstances agent={name} />
      <div className="grid gap-4 lg:grid-cols-2">
        <PolicySummary {...agent} />
        <Keys {...agent} />
      </div>
      <RunsTable
        title="Latest runs"
        actions={<CardLink href={withQuery("/runs", { agent: name })}>All its runs</CardLink>}
        runs={runs}
        showAgent={false}
        empty={<Empty title="No runs yet">Start the agent with its key, and its first step will appear here.</Empty>}
      />
    </Page>
  );
}
