"use client";
import { Fragment, useState } from "react";
import { useCan, useFleet } from "@/components/live/session";
import { type Live, useLive } from "@/components/live/use-live";
import { WatchedBadge } from "@/components/ui/badge";
import { Button } from "@/components/ui/button";
import { Card } from "@/components/ui/card";
import { Select } from "@/components/ui/field";
import { Link, NameLink } from "@/components/ui/link";
import { withQuery } from "@/components/ui/links";
import { Notice } from "@/components/ui/notice";
import { Page } from "@/components/ui/page";
import { Name } from "@/components/ui/text";
import { useUrlParams } from "@/components/ui/use-url-params";
import { isObject, readJsonOr } from "@/lib/base/json";
import type { EditorData } from "@/lib/features/fleet/policies/editor-queries";
import type { Trip } from "@/lib/features/kill-switch/halts/trip-answers";
import type { Draft } from "@/lib/rules/policy/draft";
import { PRESET_NAMES, PRESETS } from "@/lib/rules/policy/presets";
import { BacktestCard } from "./backtest-card";
import { ChangesCard } from "./changes-card";
import { HistoryCard } from "./history-card";
import { PolicyForm } from "./policy-form";
import { SuggestButton } from "./suggest";
import { TextEditor } from "./text-editor";
import { TripsCard } from "./trips-card";
import { type DraftState, useDraft } from "./use-draft";

const MAX_NAMED_AGENTS = 8;

function readPatch(text: string | undefined): Draft | undefined {
  const patch = readJsonOr(text ?? "", undefined);
  return isObject(patch) ? patch : undefined;
}

function Scope({ agent, overriding }: EditorData) {
  if (agent)
    return (
      <>
        The settings of <Name>{agent}</Name>, laid over <Link href="/policy">the fleet's</Link>. What is empty here
        comes from there.
      </>
    );
  return (
    <>
      What every agent may do, unless its own policy says otherwise.
      {overriding.slice(0, MAX_NAMED_AGENTS).map((name, index, named) => (
        <Fragment key={name}>
          {index === 0 ? " These have one: " : " "}
          <span className="whitespace-nowrap">
            <NameLink href={withQuery("/policy", { agent: name })} name={name} />
            {index < named.length - 1 && ","}
          </span>
        </Fragment>
      ))}
      {overriding.length > MAX_NAMED_AGENTS && ` and ${overriding.length - MAX_NAMED_AGENTS} more`}
    </>
  );
}

function StartingPoints({ agent, state: { draft, setDraft } }: { agent: string; state: DraftState }) {
  return (
    <Card title="Start from" description="A preset sets how hard checks act. It keeps your tools and budgets.">
      <ul className="grid gap-3 sm:grid-cols-2">
        {PRESET_NAMES.map((name) => (
          <li key={name} className="flex flex-col items-start gap-1">
            <Button small disabled={!draft} onClick={() => draft && setDraft(PRESETS[name].apply(draft))}>
              <span className="first-letter:uppercase">{name}</span>
            </Button>
            <p className="text-muted text-xs">{PRESETS[name].summary}</p>
          </li>
        ))}
        <li className="flex flex-col items-start gap-1">
          <SuggestButton agent={agent} draft={draft} onAccept={setDraft} />
          <p className="text-muted text-xs">
            Tools and limits from recorded runs.{!agent && " Choose an agent above first."}
          </p>
        </li>
      </ul>
    </Card>
  );
}

export function PolicyScreen({ live, patch }: { live: Live<EditorData & { trips: Trip[] }>; patch?: string }) {
  const data = useLive(live);
  const { agent, policy, inherited } = data;
  const state = useDraft(data, readPatch(patch));
  const [view, setView] = useState<"form" | "text">("form");
  const { set } = useUrlParams();
  const agents = useFleet().agents.map(({ name }) => name);
  const canSave = useCan("admin");
  function choose(name: string) {
    if (!state.changed || confirm("Leave this draft? It is not saved.")) set({ agent: name, patch: null });
  }
  const views = (["form", "text"] as const).map((name) => (
    <Button
      key={name}
      small
      variant={view === name ? "primary" : "plain"}
      aria-pressed={view === name}
      onClick={() => setView(name)}
    >
      {name === "form" ? "Form" : "Text"}
    </Button>
  ));
  return (
    <Page
      title={<>Policy {(policy.mode ?? inherited.mode) === "watch" && <WatchedBadge />}</>}
      description={<Scope {...data} />}
      actions={
        <Select
          label="Policy of"
          value={agent}
          onChange={({ target }) => choose(target.value)}
          options={[{ value: "", label: "The fleet" }, ...new Set([...agents, agent].filter(Boolean))]}
          className="sm:w-56"
        />
      }
    >
      {!canSave && (
        <Notice>
          Only an admin can save a policy. You can draft one here, and send an admin{" "}
          {patch === undefined ? "its text" : "this page’s address, or the text if you edit it further"}.
        </Notice>
      )}
      {patch !== undefined && !readPatch(patch) && (
        <Notice tone="warn">The change in this link is not a JSON object, so it was not applied.</Notice>
      )}
      {patch !== undefined && readPatch(patch) && state.changed && (
        <Notice tone="waiting">
          This link drafted a change. Read it under{" "}
          <a href="#changes" className="link">
            Changes
          </a>
          : it is not saved yet.
        </Notice>
      )}
      <div className="grid items-start gap-4 xl:grid-cols-[minmax(0,3fr)_minmax(0,2fr)]">
        <div className="flex min-w-0 flex-col gap-4">
          <StartingPoints agent={agent} state={state} />
          <Card
            title="Draft"
            description={
              state.base.version > 0
                ? `From version ${state.base.version}`
                : "Nothing is saved yet, so the defaults apply."
            }
            actions={views}
          >
            {view === "form" ? <PolicyForm data={data} state={state} /> : <TextEditor state={state} />}
          </Card>
        </div>
        <div className="flex min-w-0 flex-col gap-4">
          <ChangesCard data={data} state={state} onSaved={() => patch !== undefined && set({ patch: null })} />
          <BacktestCard agent={agent} state={state} />
          {(data.trips.length > 0 || policy.tripwires || inherited.tripwires) && <TripsCard {...data} />}
          <HistoryCard data={data} />
        </div>
      </div>
    </Page>
  );
}
