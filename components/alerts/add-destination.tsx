"use client";
import { useState } from "react";
import { addDestination } from "@/app/(dashboard)/alerts/actions";
import { TagsField } from "@/components/agents/tags-field";
import { FLEET } from "@/components/live/session";
import { ShownOnce } from "@/components/ui/copy";
import { FormDialog } from "@/components/ui/dialog";
import { Checkbox, Input, optionsOf, Select, TextArea } from "@/components/ui/field";
import type { Values } from "@/components/ui/form";
import { Link } from "@/components/ui/link";
import { Notice } from "@/components/ui/notice";
import { keyOf } from "@/lib/base/answer-fields";
import { SEVERITIES, type Severity } from "@/lib/features/alerts/alert";
import { type DestinationType, FEED_FORMATS } from "@/lib/features/alerts/answers";

export const TYPE_LABELS: Record<DestinationType, string> = {
  slack: "Slack",
  pagerduty: "PagerDuty",
  webhook: "Signed webhook",
  heartbeat: "Heartbeat",
  feed: "Ledger feed",
};

export const FORMAT_LABELS: Record<string, string> = {
  jsonl: "JSON Lines",
  splunk: "Splunk events",
  otlp: "OTLP logs",
} satisfies Record<(typeof FEED_FORMATS)[number], string>;

const ADDRESS_HINTS: Record<DestinationType, string> = {
  slack: "The channel's incoming webhook.",
  pagerduty: "Optional. For the EU service region or a relay.",
  webhook: "Each request is signed as Standard Webhooks has it.",
  heartbeat: "A monitor that pages when the beats stop. They are sent only while steps can be recorded.",
  feed: "It gets every ledger entry, in order.",
};

export function RoutingFields({ tags = [], minSeverity }: { tags?: string[]; minSeverity: Severity }) {
  return (
    <>
      <Select label="Least severity" name="minSeverity" options={SEVERITIES} defaultValue={minSeverity} />
      <TagsField
        label="Agent tags"
        initial={tags}
        hint="Optional, with commas between. Alerts about the whole fleet come whatever the tags."
      />
    </>
  );
}

export const routingOf = ({ list, choice }: Values) => ({
  tags: list("tags"),
  minSeverity: choice("minSeverity", SEVERITIES),
});

export function HeadersField({ hint }: { hint: string }) {
  return (
    <TextArea
      label="Headers"
      name="headers"
      rows={2}
      autoComplete="off"
      spellCheck={false}
      placeholder="Name: value"
      hint={`${hint} One to a line. They are never shown again.`}
    />
  );
}

/** A line with no colon gets an empty value, which the server refuses. */
export const headersOf = ({ text }: Values): Record<string, string> =>
  Object.fromEntries(
    text("headers")
      .split("\n")
      .filter((line) => line.trim() !== "")
      .map((line) => line.split(":"))
      .map(([name = "", ...value]) => [name.trim(), value.join(":")]),
  );

function FeedFields() {
  return (
    <>
      <Select label="Format" name="format" options={optionsOf(FORMAT_LABELS)} hint="For Datadog, choose OTLP logs." />
      <Select label="Start" name="start" options={optionsOf({ first: "At the first entry", now: "From now" })} />
      <Checkbox name="withContent" label="Also send content: what agents were told, said and did" />
    </>
  );
}

function Fields() {
  const [type, setType] = useState<DestinationType>("slack");
  const isPagerDuty = type === "pagerduty";
  return (
    <>
      <Select
        label="Type"
        name="type"
        value={type}
        onChange={({ target }) => setType(target.value as DestinationType)}
        options={optionsOf(TYPE_LABELS)}
      />
      <Input label="Name" name="name" required autoComplete="off" />
      {isPagerDuty && (
        <Input
          label="Integration key"
          name="routingKey"
          required
          autoComplete="off"
          hint="Of an Events API v2 integration."
        />
      )}
      <Input
        label="Address"
        name="url"
        type="url"
        required={!isPagerDuty}
        autoComplete="off"
        hint={`${ADDRESS_HINTS[type]} Only its host is shown again.`}
      />
      <HeadersField hint={type === "feed" ? "Such as “Authorization: Splunk TOKEN”." : "Optional."} />
      {type === "heartbeat" && (
        <Input label="Seconds between beats" name="everySeconds" type="number" required defaultValue={60} />
      )}
      {type === "feed" && <FeedFields />}
      {type !== "heartbeat" && type !== "feed" && (
        <RoutingFields key={type} minSeverity={isPagerDuty ? "error" : "info"} />
      )}
    </>
  );
}

function submit(values: Values) {
  const { text, optional, choice } = values;
  const type = choice("type", keyOf(TYPE_LABELS).options);
  const target = { name: text("name").trim(), url: text("url").trim(), headers: headersOf(values) };
  if (type === "heartbeat") return addDestination({ type, ...target, everySeconds: Number(text("everySeconds")) });
  if (type === "feed") {
    const [format, withContent] = [choice("format", FEED_FORMATS), text("withContent") !== ""];
    return addDestination({ type, ...target, format, withContent, startAfter: text("start") === "now" ? "now" : 0 });
  }
  if (type !== "pagerduty") return addDestination({ type, ...target, ...routingOf(values) });
  const routingKey = text("routingKey").trim();
  return addDestination({ type, ...target, url: optional("url"), routingKey, ...routingOf(values) });
}

export function AddDestination() {
  return (
    <FormDialog
      needs="admin"
      over={FLEET}
      trigger="Add a destination"
      triggerVariant="primary"
      submitLabel="Add it"
      submit={submit}
      result={({ secret }) => (
        <div className="flex flex-col gap-3">
          <Notice tone="good">
            It is added. Send it a test from {/* Leaving the page would lose the secret. */}
            {secret ? "Destinations" : <Link href="/alerts/destinations">Destinations</Link>}.
          </Notice>
          {secret && <ShownOnce label="Signing secret" text={secret} />}
        </div>
      )}
    >
      <Fields />
    </FormDialog>
  );
}
