"use client";
import { Fragment, useMemo, useState } from "react";
import { UnusedTags } from "@/components/agents/tags-field";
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
import { FLEET, ownerOf, type PolicyOwner } from "@/lib/rules/layers/owner";
import type { Draft } from "@/lib/rules/policy/draft";
import { PRESET_NAMES, PRESETS } from "@/lib/rules/policy/presets";
import { BacktestCard } from "./backtest-card";
import { ChangesCard } from "./changes-card";
import { EffectiveCard } from "./effective-card";
import { HistoryCard } from "./history-card";
import { PolicyForm } from "./policy-form";
import { PreviewCard } from "./rules/preview-card";
import { RulesForm } from "./rules/rules-form";
import { useTraffic } from "./rules/use-traffic";
import { SuggestButton } from "./suggest";
import { TextEditor } from "./text-editor";
import { TripsCard } from "./trips-card";
import { type DraftState, useDraft } from "./use-draft";

const MAX_NAMED_POLICIES = 8;

function readPatch(text: string | undefined): Draft | undefined {
  const patch = readJsonOr(text ?? "", undefined);
  return isObject(patch) ? patch : undefined;
}

function PolicyLinks({ owners }: { owners: Partial<PolicyOwner>[] }) {
  const named = owners.slice(0, MAX_NAMED_POLICIES);
  return (
    <>
      {named.map(({ agent, tag }, index) => (
        <Fragment key={`${agent} ${tag}`}>
          {" "}
          <span className="whitespace-nowrap">
            {tag && "tag "}
            <NameLink href={withQuery("/policy", { agent, tag })} name={agent || tag || ""} />
            {index < named.length - 1 && ","}
          </span>
        </Fragment>
      ))}
      {owners.length > named.length && ` and ${owners.length - named.length} more`}
    </>
  );
}

function Scope({ agent, tag, widerTags, others }: EditorData) {
  if (!agent && !tag)
    return (
      <>
        What every agent may do, unless its tag’s policy or its own says otherwise.
        {others.length > 0 && " These have one:"}
        <PolicyLinks owners={others} />
      </>
    );
  return (
    <>
      The settings of {tag && "every agent tagged "}
      <Name>{agent || tag}</Name>, laid over <Link href="/policy">the fleet's</Link>
      {widerTags.length > 0 && " and those of"}
      <PolicyLinks owners={widerTags.map((wider) => ({ tag: wider }))} />. What is empty here comes from there.
      {tag && <UnusedTags tags={[tag]} />}
    </>
  );
}

/** Tags that no agent has any more are offered while their policies set something. */
function useChoices({ agent, tag, others }: EditorData): (PolicyOwner & { label: string })[] {
  const { agents } = useFleet();
  const distinct = (names: string[]) => [...new Set(names.filter(Boolean))].sort();
  const tags = distinct([tag, ...agents.flatMap(({ tags }) => tags), ...others.map((other) => other.tag)]);
  return [
    { ...FLEET, label: "The fleet" },
    ...tags.map((name) => ({ ...ownerOf({ tag: name }), label: `Tag: ${name}` })),
    ...distinct([agent, ...agents.map(({ name }) => name)]).map((name) => ({
      ...ownerOf({ agent: name }),
      label: name,
    })),
  ];
}

/** No name holds a line break. */
const choiceOf = ({ agent, tag }: PolicyOwner): string => (tag ? `\n${tag}` : agent);

function StartingPoints({ data, state: { draft, setDraft } }: { data: EditorData; state: DraftState }) {
  const { agent, inherited } = data;
  return (
    <Card title="Start from" description="A preset sets how hard checks act. It keeps your tools and budgets.">
      <ul className="grid gap-3 sm:grid-cols-2">
        {PRESET_NAMES.map((name) => (
          <li key={name} className="flex flex-col items-start gap-1">
            <Button small disabled={!draft} onClick={() => draft && setDraft(PRESETS[name].apply(draft, inherited))}>
              <span className="first-letter:uppercase">{name}</span>
            </Button>
            <p className="text-muted text-xs">{PRESETS[name].summary}</p>
          </li>
        ))}
        <li className="flex flex-col items-start gap-1">
          <SuggestButton agent={agent} draft={draft} onAccept={setDraft} />
          <p className="text-muted text-xs">
            Tools, limits and rules from recorded runs.{!agent && " Choose an agent above first."}
          </p>
        </li>
      </ul>
    </Card>
  );
}

const VIEWS = ["Form", "Rules", "Text"] as const;

interface Props {
  live: Live<EditorData & { trips: Trip[] }>;
  patch?: string;
  /** The position of a step to write a rule against. */
  against?: number;
}

export function PolicyScreen({ live, patch, against }: Props) {
  const data = useLive(live);
  const { agent, policy, inherited } = data;
  const linked = useMemo(() => readPatch(patch), [patch]);
  const state = useDraft(data, linked);
  const [view, setView] = useState<(typeof VIEWS)[number]>(against ? "Rules" : "Form");
  const traffic = useTraffic(data, against, view === "Rules");
  const hasPreview = view === "Rules" || (view === "Text" && /\brules\b/.test(state.text));
  const { set } = useUrlParams();
  const isWatched = data.origins.some(({ path, value }) => path === "mode" && value === "watch");
  const choices = useChoices(data);
  const canSave = useCan("admin") && data.isTheirs;
  function choose(value: string) {
    const { agent, tag } = choices.find((choice) => choiceOf(choice) === value) ?? FLEET;
    set({ agent, tag, patch: null, against: null });
  }
  const views = VIEWS.map((name) => (
    <Button
      key={name}
      small
      variant={view === name ? "primary" : "plain"}
      aria-pressed={view === name}
      onClick={() => setView(name)}
    >
      {name}
    </Button>
  ));
  return (
    <Page
      title={<>Policy {isWatched && <WatchedBadge />}</>}
      description={<Scope {...data} />}
      actions={
        <Select
          label="Policy of"
          value={choiceOf(data)}
          onChange={({ target }) => choose(target.value)}
          options={choices.map((choice) => ({ value: choiceOf(choice), label: choice.label }))}
          className="sm:w-56"
        />
      }
    >
      {!canSave && (
        <Notice>
          Only an admin {!data.isTheirs && "of the whole fleet "}can save {data.isTheirs ? "a" : "this"} policy. You can
          draft one here, and send an admin{" "}
          {patch === undefined ? "its text" : "this page’s address, or the text if you edit it further"}.
        </Notice>
      )}
      {patch !== undefined && !linked && (
        <Notice tone="warn">The change in this link is not a JSON object, so it was not applied.</Notice>
      )}
      {(linked || state.wasKept) && state.changed && (
        <Notice tone="waiting">
          {state.wasKept && "Your earlier draft was kept. "}
          {linked && state.draft && "This link drafted a change. "}
          Read it under{" "}
          <a href="#changes" className="link">
            Changes
          </a>
          : it is not saved yet.
        </Notice>
      )}
      <div className="grid items-start gap-4 xl:grid-cols-[minmax(0,3fr)_minmax(0,2fr)]">
        <div className="flex min-w-0 flex-col gap-4">
          {/* Whoever came from a step came to write a rule, so the editor goes first. */}
          {!against && <StartingPoints data={data} state={state} />}
          <Card
            title="Draft"
            description={
              state.base.version > 0
                ? `From version ${state.base.version}`
                : `Nothing is saved yet, so ${agent || data.tag ? "the wider policies" : "the defaults"} apply.`
            }
            actions={views}
          >
            {view === "Form" && <PolicyForm data={data} state={state} />}
            {view === "Rules" && <RulesForm data={data} state={state} traffic={traffic} />}
            {view === "Text" && <TextEditor state={state} />}
          </Card>
          {against && <StartingPoints data={data} state={state} />}
        </div>
        <div className="flex min-w-0 flex-col gap-4">
          {hasPreview && <PreviewCard data={data} state={state} seq={traffic.data?.step?.seq} />}
          {(agent || data.tag) && view !== "Rules" && <EffectiveCard origins={data.origins} />}
          <ChangesCard data={data} state={state} onDone={() => patch !== undefined && set({ patch: null })} />
          <BacktestCard data={data} state={state} />
          {(data.trips.length > 0 || policy.tripwires || inherited.tripwires) && <TripsCard {...data} />}
          <HistoryCard data={data} />
        </div>
      </div>
    </Page>
  );
}
