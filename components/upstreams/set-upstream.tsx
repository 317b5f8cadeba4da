"use client";
import { useState } from "react";
import { setUpstream } from "@/app/(dashboard)/upstreams/actions";
import { TagsField } from "@/components/agents/tags-field";
import { FormDialog } from "@/components/ui/dialog";
import { Checkbox, Input, Select } from "@/components/ui/field";
import type { Values } from "@/components/ui/form";
import { PROTOCOLS, type ProtocolName } from "@/lib/features/fleet/upstreams/fields";
import type { UpstreamSummary } from "@/lib/features/fleet/upstreams/queries";
import { PROTOCOL_WORDS } from "./protocols";

function NameField({ protocol, taken }: { protocol: ProtocolName; taken: string[] }) {
  // Saving under a name that is in use would replace that upstream.
  const refuseTaken = (input: HTMLInputElement) =>
    input.setCustomValidity(taken.includes(input.value.trim()) ? "Another upstream has this name." : "");
  return (
    <Input
      label="Name"
      name="name"
      required
      autoComplete="off"
      defaultValue={taken.includes(protocol) ? "" : protocol}
      onChange={({ target }) => refuseTaken(target)}
    />
  );
}

function Fields({ upstream, taken = [] }: { upstream?: UpstreamSummary; taken?: string[] }) {
  const [protocol, setProtocol] = useState(upstream?.protocol ?? "openai");
  const { usualUrl, urlHint } = PROTOCOL_WORDS[protocol];
  const keyHint = upstream?.hasKey
    ? "Leave it empty to keep the stored key. A new address needs the key again."
    : "It is stored encrypted, and never shown again. Leave it empty for a server that needs none.";
  return (
    <>
      {!upstream && (
        <Select
          label="Protocol"
          name="protocol"
          value={protocol}
          onChange={({ target }) => setProtocol(target.value as ProtocolName)}
          options={PROTOCOLS.map((value) => ({ value, label: PROTOCOL_WORDS[value].title }))}
        />
      )}
      {!upstream && <NameField key={`${protocol} name`} protocol={protocol} taken={taken} />}
      <Input
        key={`${protocol} address`}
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
        label={protocol === "azure" ? "Deployments" : "Models"}
        name="models"
        defaultValue={upstream?.models.join(", ")}
        hint="With commas between, and * for any text. Leave it empty to serve all that no other upstream names."
      />
      <TagsField
        label="Agent tags"
        initial={upstream?.tags}
        hint="Only agents with one of these can use it. Leave it empty for every agent."
      />
      <Input
        label="Provider"
        name="provider"
        defaultValue={upstream?.provider}
        placeholder={protocol}
        hint="Steps record this name, and it decides how their tokens are priced."
      />
    </>
  );
}

const settingsOf = ({ text, optional, list }: Values) => ({
  baseUrl: text("baseUrl").trim(),
  key: optional("key") ?? (text("keyless") ? null : undefined),
  models: list("models"),
  tags: list("tags"),
  provider: optional("provider"),
});

export function AddUpstream({ taken }: { taken: string[] }) {
  const submit = (values: Values) =>
    setUpstream({
      name: values.text("name").trim(),
      protocol: values.choice("protocol", PROTOCOLS),
      ...settingsOf(values),
    });
  return (
    <FormDialog trigger="Add an upstream" triggerVariant="primary" submitLabel="Add it" submit={submit}>
      <Fields taken={taken} />
    </FormDialog>
  );
}

export function ChangeUpstream({ upstream }: { upstream: UpstreamSummary }) {
  const { name } = upstream;
  return (
    <FormDialog
      small
      trigger="Change"
      title={`Change ${name}`}
      submitLabel="Save"
      submit={(values) => setUpstream({ name, ...settingsOf(values) })}
    >
      <Fields upstream={upstream} />
    </FormDialog>
  );
}
