import clsx from "clsx";
import { Ban, Check, Eye, Flag, type LucideIcon, OctagonMinus, Pause, ScrollText } from "lucide-react";
import type { ReactNode } from "react";
import type { Action, Outcome } from "@/lib/rules/vocabulary";
import { TINTED, type Tone } from "./tone";

interface BadgeProps {
  tone?: Tone;
  icon?: LucideIcon;
  title?: string;
  children: ReactNode;
}

export function Badge({ tone = "neutral", icon: Icon, title, children }: BadgeProps) {
  return (
    <span
      title={title}
      className={clsx(
        "inline-flex max-w-full items-center gap-1 rounded px-1.5 py-0.5 align-middle font-medium text-xs",
        TINTED[tone],
      )}
    >
      {Icon && <Icon aria-hidden className="size-3 shrink-0" />}
      <span className="truncate">{children}</span>
    </span>
  );
}

export const OUTCOME_LOOKS: Record<Outcome | Action, { tone: Tone; icon: LucideIcon }> = {
  proceed: { tone: "neutral", icon: Check },
  off: { tone: "neutral", icon: Ban },
  shadow: { tone: "neutral", icon: Eye },
  flag: { tone: "warn", icon: Flag },
  deny: { tone: "refused", icon: Ban },
  hold: { tone: "waiting", icon: Pause },
  halt: { tone: "bad", icon: OctagonMinus },
};

/** An outcome, or a finding's action. */
export function OutcomeBadge({ outcome }: { outcome: Outcome | Action }) {
  return <Badge {...OUTCOME_LOOKS[outcome]}>{outcome}</Badge>;
}

export function RecordedBadge({ partly = false }) {
  return (
    <Badge tone="warn" icon={ScrollText} title="Known from traces, after the fact. No check or halt can stop it.">
      {partly ? "partly only recorded" : "only recorded"}
    </Badge>
  );
}

/** Nobody told a traced step to proceed. */
export function StepBadge({ outcome, traced }: { outcome: Outcome; traced?: boolean }) {
  return traced && outcome === "proceed" ? (
    <Badge icon={ScrollText}>recorded</Badge>
  ) : (
    <OutcomeBadge outcome={outcome} />
  );
}

export function WatchedBadge() {
  return (
    <Badge tone="warn" icon={Eye} title="Checks record what they would have done, and stop nothing.">
      only watched
    </Badge>
  );
}
