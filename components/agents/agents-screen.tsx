"use client";
import { addAgent } from "@/app/(dashboard)/agents/actions";
import { ExpiryField, expiryOf } from "@/components/access/expiry";
import { ConnectAgent } from "@/components/connect/connect-agent";
import { useCan, useFleet, usePerson } from "@/components/live/session";
import { type Live, useLive } from "@/components/live/use-live";
import { Badge } from "@/components/ui/badge";
import { FormDialog } from "@/components/ui/dialog";
import { Input } from "@/components/ui/field";
import { Filters, RangeControl, SelectFilter, TextFilter } from "@/components/ui/filters";
import { formatCount } from "@/components/ui/format";
import { AgentLink } from "@/components/ui/link";
import { Empty } from "@/components/ui/notice";
import { Page } from "@/components/ui/page";
import { TableCard } from "@/components/ui/table";
import { Name } from "@/components/ui/text";
import { RelativeTime } from "@/components/ui/time";
import type { AgentList } from "@/lib/pipeline/screens/agents";
import { AgentState } from "./agent-state";
import { TagsField } from "./tags-field";

function AddAgent() {
  const { tags } = usePerson();
  return (
    <FormDialog
      wide
      needs="admin"
      trigger="Add an agent"
      triggerVariant="primary"
      submitLabel="Add"
      submit={(values) =>
        addAgent({ name: values.text("name").trim(), tags: values.list("tags"), expiresAt: expiryOf(values) })
      }
      result={({ keyId, key }) => <ConnectAgent keyId={keyId} agentKey={key} />}
    >
      <Input label="Name" name="name" required maxLength={200} autoComplete="off" />
      <TagsField
        isOfAgent
        label="Tags"
        required={tags !== null}
        initial={tags?.slice(0, 1)}
        hint={
          tags
            ? `One or more of ${tags.join(", ")}, with commas between.`
            : "Optional, with commas between. You can halt and route alerts by tag."
        }
      />
      <ExpiryField />
    </FormDialog>
  );
}

export function AgentsScreen({ live }: { live: Live<AgentList> }) {
  const { range, agents } = useLive(live);
  const [fleet, isAdmin] = [useFleet(), useCan("admin")];
  const tags = [...new Set(fleet.agents.flatMap((agent) => agent.tags))].sort();
  const empty =
    fleet.agents.length > 0 ? (
      <Empty title="No agent matches">Clear the filters to see them all.</Empty>
    ) : (
      <Empty title="No agents yet">
        {isAdmin ? "Add one to get its key and a snippet to run." : "Ask an admin to add one."}
      </Empty>
    );
  return (
    <Page
      title="Agents"
      description="Programs that hold a key."
      actions={
        <>
          <RangeControl range={range} />
          <AddAgent />
        </>
      }
    >
      <Filters>
        <TextFilter name="name" label="Name contains" />
        <SelectFilter name="tag" label="Tag" options={tags} />
        <SelectFilter name="show" label="Show" any="In service" options={[{ value: "retired", label: "Retired" }]} />
      </Filters>
      <TableCard
        label="Table of agents"
        rows={agents}
        keyOf={(agent) => agent.name}
        empty={empty}
        columns={[
          { header: "Agent", cell: ({ name }) => <AgentLink name={name} /> },
          {
            header: "State",
            cell: ({ name, retired }) => (retired ? <Badge>retired</Badge> : <AgentState name={name} />),
          },
          {
            header: "Tags",
            wide: true,
            cell: (agent) => <Name className="text-muted">{agent.tags.join(", ")}</Name>,
          },
          { header: "Steps", right: true, wide: true, cell: ({ steps }) => formatCount(steps) },
          { header: "Flagged", right: true, wide: true, cell: ({ flagged }) => formatCount(flagged) },
          { header: "Refused", right: true, wide: true, cell: ({ refused }) => formatCount(refused) },
          {
            header: "Last step",
            right: true,
            cell: ({ lastStepAt }) =>
              lastStepAt ? <RelativeTime at={lastStepAt} /> : <span className="text-muted">none in 90 days</span>,
          },
        ]}
      />
    </Page>
  );
}
