"use client";
import clsx from "clsx";
import { useEffect, useRef, useState } from "react";
import { useMissingContent } from "@/components/live/session";
import { StepProvenance } from "@/components/peers/step-provenance";
import { peerPath } from "@/components/peers/words";
import { WriteRuleAgainst } from "@/components/policy/rules/write-against";
import { FlagStep } from "@/components/reviews/flag-step";
import { Badge, StepBadge } from "@/components/ui/badge";
import { Button } from "@/components/ui/button";
import { Facts } from "@/components/ui/facts";
import { formatCount, formatMicroUsd, formatShare, plural } from "@/components/ui/format";
import { Link } from "@/components/ui/link";
import { runPath } from "@/components/ui/links";
import { ReasonText } from "@/components/ui/reason";
import { Content, Name, Prose, Sentence } from "@/components/ui/text";
import { Time } from "@/components/ui/time";
import type { ReviewLink } from "@/lib/features/runs/entry-reviews";
import type { StepView } from "@/lib/features/runs/step-view";
import type { Cost } from "@/lib/rules/run/cost";
import { FindingLine } from "./finding";
import { ManifestText } from "./manifest";
import { ModelAnswers } from "./model-answers";
import { ReviewLinks } from "./review-links";

const costText = ({ tokens, microUsd }: Cost): string =>
  [tokens > 0 && plural(tokens, "token"), microUsd > 0 && formatMicroUsd(microUsd)].filter(Boolean).join(", ");

function Details({ step: { leaf, details, manifest } }: { step: StepView }) {
  const fields = Object.entries(details).map(([name, value]) => [
    name,
    <Prose key={name}>{typeof value === "string" ? value : JSON.stringify(value)}</Prose>,
  ]);
  return (
    <div className="flex flex-col gap-2 rounded-md border p-3 text-xs">
      <Facts
        items={{
          Step: <Prose>{leaf.step}</Prose>,
          Entry: <Link href={`/ledger/${leaf.seq}`}>{leaf.seq}, with its proof</Link>,
          Instance: leaf.instance && <Prose>{leaf.instance}</Prose>,
          Policy: leaf.policy && (
            <Prose>
              {[
                `fleet version ${leaf.policy.fleet}`,
                ...Object.entries(leaf.facts?.tagPolicies ?? {}).map(
                  ([tag, version]) => `tag ${tag} version ${version}`,
                ),
                `agent version ${leaf.policy.agent}`,
              ].join(", ")}
            </Prose>
          ),
          Guard: manifest && <ManifestText manifest={manifest} outcome={leaf.outcome} />,
          ...Object.fromEntries(fields),
        }}
      />
      {leaf.stage === "observe" && <StepProvenance seq={leaf.seq} />}
      <div className="flex flex-wrap gap-2">
        <WriteRuleAgainst leaf={leaf} />
        <FlagStep seq={leaf.seq} />
      </div>
    </div>
  );
}

interface StepProps {
  step: StepView;
  focused: boolean;
  reviews?: ReviewLink[];
}

export function StepItem({ step, focused, reviews = [] }: StepProps) {
  const { leaf, bodies, findings, message, erased } = step;
  const { facts = {} } = leaf;
  const missing = useMissingContent();
  const [open, setOpen] = useState(false);
  const item = useRef<HTMLLIElement>(null);
  useEffect(() => {
    if (focused) item.current?.scrollIntoView();
  }, [focused]);
  return (
    <li
      ref={item}
      aria-current={focused || undefined}
      className={clsx(
        "grid gap-x-3 gap-y-1 px-4 py-2.5 md:grid-cols-[4.5rem_minmax(0,1fr)]",
        focused && "shadow-[inset_3px_0_var(--color-waiting)]",
      )}
    >
      <p className="font-medium md:pt-1">{leaf.stage}</p>
      <div className="flex min-w-0 flex-col gap-1.5">
        <div className="flex items-start gap-2 text-muted text-xs">
          <div className="flex min-h-7 min-w-0 flex-1 flex-wrap items-center gap-x-2 gap-y-1">
            <StepBadge outcome={leaf.outcome} traced={facts.traced} />
            {leaf.tool && <Name className="font-medium font-mono text-ink">{leaf.tool}</Name>}
            {facts.ok === false && <Badge tone="refused">failed{leaf.layer && `: ${leaf.layer}`}</Badge>}
            {leaf.stage === "act" && facts.halt && <Badge tone="bad">landed after a halt</Badge>}
            {leaf.reason && <ReasonText reason={leaf.reason} findings={leaf.findings} />}
            {facts.estimate && <span>estimated {costText(facts.estimate)}</span>}
            {leaf.usage && (
              <span>
                charged {costText(leaf.usage)}
                {facts.usageEstimated && " (estimated: the provider did not report it)"}
              </span>
            )}
            {!!leaf.influence && <span>peer influence {formatShare(leaf.influence)}</span>}
          </div>
          <span className="leading-7">
            <Time at={leaf.at} />
          </span>
          <Button
            variant="quiet"
            small
            aria-expanded={open}
            aria-label={`Details of entry ${leaf.seq}`}
            onClick={() => setOpen(!open)}
          >
            Details
          </Button>
        </div>
        {bodies.map(({ path, text, length }) => (
          <div key={path}>
            <Content
              label={path}
              text={text}
              spans={findings.flatMap((finding) => (finding.path === path && finding.span) || [])}
            />
            {length > text.length && (
              <Link href={runPath(leaf.runId, leaf.seq)} className="link text-xs leading-6">
                Show all {formatCount(length)} characters
              </Link>
            )}
          </div>
        ))}
        {bodies.length === 0 && (erased || leaf.stage !== "act") && (
          <p className="text-muted">{erased ? missing : "The policy stores no content."}</p>
        )}
        {leaf.outcome !== "proceed" && !erased && message !== findings[0]?.message && <Sentence>{message}</Sentence>}
        {findings.map((finding, index) => (
          <FindingLine key={index} finding={finding} />
        ))}
        <ModelAnswers answers={step.answers} />
        <p className="flex flex-wrap gap-x-3 text-xs leading-6 empty:hidden">
          <ReviewLinks reviews={reviews} />
          {facts.peer && findings.some(({ check }) => check === "inversion") && (
            <Link href={peerPath(leaf.agent, facts.peer)}>
              See the peer <Name>{facts.peer}</Name>
            </Link>
          )}
        </p>
        {open && <Details step={step} />}
      </div>
    </li>
  );
}
