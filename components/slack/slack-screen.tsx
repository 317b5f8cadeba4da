"use client";
import { Check, CircleAlert } from "lucide-react";
import { TagsField, UnusedTags } from "@/components/agents/tags-field";
import { AlertTabs } from "@/components/alerts/alerts-page";
import { sendToCore } from "@/components/live/use-command";
import { useRoute } from "@/components/live/use-live";
import { Badge } from "@/components/ui/badge";
import { FormDialog, RemoveDialog } from "@/components/ui/dialog";
import { Checkbox, Input } from "@/components/ui/field";
import type { Values } from "@/components/ui/form";
import { Empty, Notice } from "@/components/ui/notice";
import { Page } from "@/components/ui/page";
import { TableCard } from "@/components/ui/table";
import { Name, Prose } from "@/components/ui/text";
import type { ListedChannel, SlackChannels } from "@/lib/adapters/slack/answers";

const save = (channel: string, { list, text }: Values) =>
  sendToCore("POST /v1/slack/channels", {
    body: { channel, tags: list("tags"), holds: text("holds") !== "", flagChecks: list("flagChecks") },
  });

function RoutingFields({ tags = [], holds = true, flagChecks = [] }: Partial<ListedChannel>) {
  return (
    <>
      <TagsField label="Agent tags" initial={tags} hint="With commas between. Leave it empty for every agent." />
      <Checkbox
        label="Send holds, whose arguments everyone in the channel can read"
        name="holds"
        defaultChecked={holds}
      />
      <Input
        label="Send the flags of these checks"
        name="flagChecks"
        defaultValue={flagChecks.join(", ")}
        hint="Such as injection, pii. * is every check. The channel gets one message in 15 minutes at most."
      />
    </>
  );
}

function AddChannel() {
  return (
    <FormDialog
      trigger="Add a channel"
      triggerVariant="primary"
      submitLabel="Add it"
      submit={(values) => save(values.text("channel").trim(), values)}
    >
      <Input
        label="Channel"
        name="channel"
        required
        autoComplete="off"
        hint="Its name, such as #approvals, or its id. Invite the app to a private channel first."
      />
      <RoutingFields />
    </FormDialog>
  );
}

function Actions(channel: ListedChannel) {
  const { id, name } = channel;
  return (
    <span className="inline-flex flex-wrap justify-end gap-1">
      <FormDialog
        small
        trigger="Routing"
        title={`What ${name} takes`}
        submitLabel="Save"
        submit={(values) => save(id, values)}
      >
        <RoutingFields {...channel} />
      </FormDialog>
      <RemoveDialog name={name} submit={() => sendToCore("DELETE /v1/slack/channels/{id}", { params: { id } })}>
        <p>Nothing new is sent to it. Holds that are there already can still be decided.</p>
      </RemoveDialog>
    </span>
  );
}

function takes({ holds, flagChecks, tags }: ListedChannel): string {
  const flags = flagChecks.includes("*") ? "all flags" : flagChecks.length > 0 && `flags by ${flagChecks.join(", ")}`;
  const whose = tags.length > 0 ? `Agents tagged ${tags.join(" or ")}` : "Every agent";
  return `${whose}: ${[holds && "holds", flags].filter(Boolean).join(" and ")}`;
}

function State({ lastError }: ListedChannel) {
  if (lastError === null) {
    return (
      <Badge tone="good" icon={Check}>
        delivered
      </Badge>
    );
  }
  return (
    <>
      <Badge tone="bad" icon={CircleAlert}>
        failing
      </Badge>
      <div className="wrap-anywhere text-muted text-xs">{lastError}</div>
    </>
  );
}

export function SlackScreen({ first }: { first: SlackChannels }) {
  const { isSetUp, connectionFault, channels } = useRoute("GET /v1/slack/channels", {}, first).data ?? first;
  return (
    <Page
      title="Slack"
      description="Holds and flags go to these channels. To act on them, people link Slack on their Account screen."
      actions={isSetUp && <AddChannel />}
    >
      <AlertTabs />
      {!isSetUp && (
        <Notice>
          Slack is not set up. Create an app from <code>deploy/slack-app-manifest.yaml</code>, and start the server with{" "}
          <code>CHECKSIX_SLACK_APP_TOKEN</code> and <code>CHECKSIX_SLACK_BOT_TOKEN</code>.
        </Notice>
      )}
      {connectionFault && <Notice tone="bad">{connectionFault}. Buttons and commands do not reach this server.</Notice>}
      <TableCard
        label="Table of channels"
        rows={channels}
        keyOf={({ id }) => id}
        empty={<Empty title="No channels">Add one for each team, or one for the whole fleet.</Empty>}
        columns={[
          {
            header: "Channel",
            cell: (channel) => (
              <>
                <Name className="font-medium">{channel.name}</Name>
                <Prose className="block text-xs md:hidden">{takes(channel)}</Prose>
                <UnusedTags tags={channel.tags} />
              </>
            ),
          },
          { header: "Takes", wide: true, cell: (channel) => <Prose>{takes(channel)}</Prose> },
          isSetUp && { header: "Latest message", cell: (channel) => <State {...channel} /> },
          { header: "Actions", buttons: true, cell: (channel) => <Actions {...channel} /> },
        ]}
      />
    </Page>
  );
}
