import clsx from "clsx";
import { CircleAlert, CircleCheck, Info } from "lucide-react";
import type { ReactNode } from "react";
import type { Failure } from "@/lib/base/answer-fields";
import { ButtonLink } from "./button";
import { TINTED, type Tone } from "./tone";

interface NoticeProps {
  tone?: Tone;
  /** Where to see more. It comes before any other action. */
  link?: { href: string; label: string };
  actions?: ReactNode;
  children: ReactNode;
}

export function Notice({ tone = "neutral", link, actions, children }: NoticeProps) {
  const Icon = tone === "good" ? CircleCheck : tone === "neutral" || tone === "waiting" ? Info : CircleAlert;
  return (
    <div
      role={tone === "bad" ? "alert" : "status"}
      className={clsx("flex flex-wrap items-center gap-x-3 gap-y-2 rounded-md px-3 py-2", TINTED[tone])}
    >
      <div className="flex min-w-0 flex-1 basis-56 gap-2">
        <Icon aria-hidden className="mt-0.5 size-4 shrink-0" />
        <div className="wrap-anywhere min-w-0">{children}</div>
      </div>
      {(link || actions) && (
        <div className="flex gap-2 text-ink">
          {link && (
            <ButtonLink small href={link.href}>
              {link.label}
            </ButtonLink>
          )}
          {actions}
        </div>
      )}
    </div>
  );
}

/** Plain words. A fault that is not the person's own also has its code and layer, to look up in the runbook. */
export function FailureNotice({ failure }: { failure: Failure | undefined }) {
  if (!failure) return null;
  return (
    <Notice tone="bad">
      {failure.message}{" "}
      {failure.status >= 500 && (
        <code className="font-mono text-xs">
          {failure.code} ({failure.layer})
        </code>
      )}
    </Notice>
  );
}

/** Says what to do next. */
export function Empty({ title, action, children }: { title: string; action?: ReactNode; children?: ReactNode }) {
  return (
    <div className="flex flex-col items-center gap-1 px-4 py-10 text-center">
      <p className="font-medium">{title}</p>
      {children && <p className="max-w-md text-pretty text-muted">{children}</p>}
      {action && <div className="mt-3">{action}</div>}
    </div>
  );
}
