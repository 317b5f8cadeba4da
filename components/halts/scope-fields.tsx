"use client";
import { useFleet, usePerson } from "@/components/live/session";
import { useRoute } from "@/components/live/use-live";
import { Select } from "@/components/ui/field";
import { plural } from "@/components/ui/format";
import { Name } from "@/components/ui/text";
import { reachesSeenScope } from "@/lib/features/fleet/people/reach";
import type { Preview } from "@/lib/features/kill-switch/halts/answers";
import { describeReadiness } from "@/lib/features/kill-switch/instances/words";
import type { Scope } from "@/lib/rules/scope";

const MAX_NAMED_AGENTS = 8;

/** The fleet, a tag or an agent. A run is halted from its own screen. */
export function ScopeFields({ scope, onChange }: { scope: Scope; onChange(scope: Scope): void }) {
  const [{ agents }, person] = [useFleet(), usePerson()];
  const tags = [...new Set(agents.flatMap((agent) => agent.tags))].sort();
  const choices: [Scope, string][] = [
    [{ kind: "fleet" }, "The whole fleet"],
    ...tags.map((tag): [Scope, string] => [{ kind: "tag", tag }, `Tag: ${tag}`]),
    ...agents.map(({ name }): [Scope, string] => [{ kind: "agent", agent: name }, `Agent: ${name}`]),
  ];
  return (
    <Select
      label="Scope"
      value={JSON.stringify(scope)}
      options={choices
        .filter(([choice]) => reachesSeenScope(person, choice))
        .map(([choice, label]) => ({ value: JSON.stringify(choice), label }))}
      onChange={({ target }) => onChange(JSON.parse(target.value))}
    />
  );
}

function Affected({ agents, instances, ready, childRuns, otherTurns, openPermits }: Preview) {
  if (agents.length === 0) return <p>No agent is in this scope yet.</p>;
  const runs = childRuns > 0 ? `, ${plural(childRuns, "child run")}` : "";
  const turns = otherTurns > 0 ? `, ${plural(otherTurns, "other turn")} of the same conversation` : "";
  return (
    <>
      <p className="font-medium">
        Affects {plural(agents.length, "agent")}
        {turns}
        {runs} and {plural(openPermits, "tool call")} in flight.
      </p>
      <ul className="flex flex-wrap gap-x-3 text-muted">
        {agents.slice(0, MAX_NAMED_AGENTS).map(({ name, whole }) => (
          <li key={name} className="max-w-full">
            <Name>{name}</Name>
            {!whole && " (some runs)"}
          </li>
        ))}
        {agents.length > MAX_NAMED_AGENTS && <li>and {agents.length - MAX_NAMED_AGENTS} more</li>}
      </ul>
      <p className={ready < instances ? "text-warn" : "text-muted"}>
        {describeReadiness({ ready, total: instances })}.
        {ready < instances && " The rest are refused when they next ask."}
      </p>
    </>
  );
}

/** The switch never waits for this. */
export function HaltPreview({ scope }: { scope: Scope }) {
  const { data, isError } = useRoute("GET /v1/halt-preview", { query: scope });
  const unknown = isError ? "Who is affected cannot be read. You can still halt." : "Finding who is affected…";
  return (
    <section aria-label="Who is affected" className="flex min-h-21 flex-col gap-0.5 rounded-md bg-sunken px-3 py-2">
      {data && !isError ? <Affected {...data} /> : <p className="text-muted">{unknown}</p>}
    </section>
  );
}
