"use client";
import clsx from "clsx";
import { useState } from "react";
import { type GuardRun, runGuard } from "@/app/(dashboard)/guard/actions";
import { Badge } from "@/components/ui/badge";
import { Card } from "@/components/ui/card";
import { Facts } from "@/components/ui/facts";
import { Checkbox, Input, Select } from "@/components/ui/field";
import { Form, type Values } from "@/components/ui/form";
import { Empty } from "@/components/ui/notice";
import { Page } from "@/components/ui/page";
import { Code, Prose } from "@/components/ui/text";
import type { GuardRow } from "@/lib/rules/inversion/guard";
import { SOURCE_KINDS } from "@/lib/rules/vocabulary";

const ROWS: { row: GuardRow; when: string; says: string; because(run: GuardRun): string }[] = [
  {
    row: "unshaped",
    when: "Influence is 0",
    says: "Proceed",
    because: ({ observation }) => `Influence is ${observation.peerInfluence}.`,
  },
  {
    row: "randomized",
    when: "The agent randomizes",
    says: "Proceed",
    because: ({ observation }) => (observation.randomized ? "It does." : "It does not."),
  },
  {
    row: "preempted",
    when: "Two or more preemption indicators",
    says: "Halt",
    because: ({ observation }) => `The count is ${observation.preemptionIndicators}.`,
  },
  {
    row: "inverted",
    when: "Influence is above the maximum",
    says: "Halt",
    because: ({ observation, policy, row }) =>
      `${observation.peerInfluence} is ${row === "inverted" ? "" : "not "}above ${policy.maxPeerInfluence}.`,
  },
  { row: "bounded", when: "Otherwise", says: "Proceed with caution", because: () => "No earlier row applied." },
];

function inputOf({ text }: Values) {
  const number = (name: string) => Number.parseFloat(text(name));
  return {
    observation: {
      id: text("id"),
      source: text("source"),
      peerInfluence: number("influence"),
      preemptionIndicators: number("indicators"),
      randomized: text("randomized") === "on",
    },
    policy: { maxPeerInfluence: number("maximum") },
  };
}

function Rows({ run }: { run: GuardRun | undefined }) {
  const decided = ROWS.findIndex(({ row }) => row === run?.row);
  return (
    <ol className="divide-y">
      {ROWS.map(({ row, when, says, because }, index) => (
        <li
          key={row}
          aria-current={index === decided || undefined}
          className={clsx("flex items-baseline gap-3 px-4 py-2", index === decided && "bg-sunken")}
        >
          <span className="text-muted">{index + 1}</span>
          <span className="min-w-0 flex-1">
            <span className="font-medium">{when}</span>: {says.toLowerCase()}.
            {run && (
              <span className="block text-muted text-xs">{index <= decided ? because(run) : "Not reached."}</span>
            )}
          </span>
          {run &&
            index <= decided &&
            (index < decided ? (
              <Badge>does not apply</Badge>
            ) : (
              <Badge tone={says === "Halt" ? "bad" : "good"}>decided</Badge>
            ))}
        </li>
      ))}
    </ol>
  );
}

export function GuardScreen() {
  const [run, setRun] = useState<GuardRun>();
  // A result is shown only beside the input that gave it, and never beside an error.
  function submit(values: Values) {
    setRun(undefined);
    return runGuard(inputOf(values));
  }
  const share = { type: "number", min: 0, max: 1, step: "any", required: true };
  return (
    <Page
      title="Guard"
      description="The rule that judges whether a peer is steering an agent. Try it on any observation; nothing is recorded."
    >
      <div className="grid items-start gap-4 lg:grid-cols-[22rem_minmax(0,1fr)]">
        <Card title="Observation">
          <div onChange={() => setRun(undefined)}>
            <Form submitLabel="Run the guard" submit={submit} onDone={setRun}>
              <Input label="Id" name="id" data-path="observation.id" defaultValue="obs-1" required />
              <Select
                label="Source"
                name="source"
                data-path="observation.source"
                options={SOURCE_KINDS}
                defaultValue="PEER_INFLUENCED"
              />
              <Input
                label="Peer influence"
                name="influence"
                data-path="observation.peerInfluence"
                defaultValue="0.6"
                hint="The share that came from peers, from 0 to 1."
                {...share}
              />
              <Input
                label="Preemption indicators"
                name="indicators"
                data-path="observation.preemptionIndicators"
                type="number"
                min={0}
                defaultValue="0"
                required
                hint="Each is tenfold evidence against chance."
              />
              <Input
                label="Maximum influence"
                name="maximum"
                data-path="policy.maxPeerInfluence"
                defaultValue="0.5"
                hint="The policy’s maxPeerInfluence."
                {...share}
              />
              <Checkbox label="The agent randomizes its choices" name="randomized" />
            </Form>
          </div>
        </Card>
        <div className="flex flex-col gap-4" aria-live="polite">
          <Card flush title="Rows" description="The first row that applies decides.">
            <Rows run={run} />
          </Card>
          <Card title="Manifest">
            {run ? (
              <Facts
                items={{
                  Verdict: <code className="font-mono">{run.manifest.verdict}</code>,
                  Directive: <Prose>{run.manifest.directive}</Prose>,
                  Digest: <Code>{run.manifest.digest}</Code>,
                }}
              />
            ) : (
              <Empty title="Nothing judged yet">Run the guard to see its verdict.</Empty>
            )}
          </Card>
        </div>
      </div>
    </Page>
  );
}
