"use client";
import { type ReactNode, useEffect, useRef } from "react";
import { useMissingContent } from "@/components/live/session";
import { StepProvenance } from "@/components/peers/step-provenance";
import { FindingLine } from "@/components/runs/finding";
import { ManifestText } from "@/components/runs/manifest";
import { Button } from "@/components/ui/button";
import { Card } from "@/components/ui/card";
import { Facts } from "@/components/ui/facts";
import { formatCount, formatShare } from "@/components/ui/format";
import { Link } from "@/components/ui/link";
import { Content, Prose } from "@/components/ui/text";
import { Time } from "@/components/ui/time";
import { isObject, type Json, textOf } from "@/lib/base/json";
import type { Excerpt } from "@/lib/features/reviews/excerpts";
import type { ReviewPage } from "@/lib/features/reviews/review-page";
import { HeldFields, type HeldStep } from "./held-step";
import { Key } from "./keys";

/** Of the box, to leave above the first mark. */
const SHARE_ABOVE_MARK = 1 / 3;

function MarkedExcerpt({ excerpt, onShowWhole }: { excerpt: Excerpt; onShowWhole(): void }) {
  const { path, text, from, length, spans } = excerpt;
  const frame = useRef<HTMLDivElement>(null);
  useEffect(() => {
    const [box, mark] = [frame.current?.querySelector("figure"), frame.current?.querySelector("mark")];
    if (!box || !mark) return;
    const gap = mark.getBoundingClientRect().top - box.getBoundingClientRect().top;
    box.scrollTop += gap - box.clientHeight * SHARE_ABOVE_MARK;
  }, []);
  return (
    <div ref={frame} className="flex flex-col gap-1">
      <Prose className="font-mono text-muted text-xs">{path}</Prose>
      <Content label={path} text={text} spans={spans} />
      {text.length < length && (
        <p className="flex flex-wrap items-center gap-2 text-muted text-xs">
          Characters {formatCount(from + 1)} to {formatCount(from + text.length)} of {formatCount(length)}.
          <Button small onClick={onShowWhole}>
            Show the whole <Key name="w" />
          </Button>
        </p>
      )}
    </div>
  );
}

const plainly = (value: Json | undefined): string =>
  isObject(value)
    ? Object.entries(value)
        .map(([name, item]) => `${name} ${textOf(item)}`)
        .join(", ")
    : textOf(value);

/** The step under review: what was found, where, and where the content came from. */
export function SubjectCard({
  subject,
  held,
  onShowWhole,
  children,
}: {
  subject: NonNullable<ReviewPage["subject"]>;
  /** Shown in place of what the ledger keeps. */
  held: HeldStep | undefined;
  onShowWhole(): void;
  children?: ReactNode;
}) {
  const { leaf, erased, findings, manifest } = subject;
  const missing = useMissingContent();
  const inLedger = !held || held.fields === null;
  const { excerpts, details } = inLedger ? subject : { excerpts: [], details: {} };
  const fields = Object.entries(details).map(([name, value]) => [name, <Prose key={name}>{plainly(value)}</Prose>]);
  return (
    <Card title={leaf.stage ? `The ${leaf.stage} step` : `The entry ${leaf.kind}`} actions={<Time at={leaf.at} />}>
      <div className="flex flex-col gap-3">
        {findings.map((finding, index) => (
          <FindingLine key={index} finding={finding} />
        ))}
        {held && <HeldFields held={held} findings={findings} />}
        {excerpts.map((excerpt) => (
          <MarkedExcerpt key={excerpt.path} excerpt={excerpt} onShowWhole={onShowWhole} />
        ))}
        {!held && excerpts.length === 0 && leaf.stage && (
          <p className="text-muted">{erased ? missing : "No content is stored for this step."}</p>
        )}
        {children}
        <div className="text-xs">
          <Facts
            items={{
              tool: inLedger && leaf.tool && <Prose className="font-mono">{leaf.tool}</Prose>,
              ...Object.fromEntries(fields),
              influence: !!leaf.influence && formatShare(leaf.influence),
              guard: manifest && !!leaf.influence && <ManifestText manifest={manifest} outcome={leaf.outcome} />,
              entry: <Link href={`/ledger/${leaf.seq}`}>{leaf.seq}, with its proof</Link>,
            }}
          />
        </div>
        {leaf.stage === "observe" && <StepProvenance seq={leaf.seq} />}
      </div>
    </Card>
  );
}
