import { Link } from "@/components/ui/link";
import { runPath } from "@/components/ui/links";
import { Content, Name } from "@/components/ui/text";
import { Time } from "@/components/ui/time";
import type { QuotedStep } from "@/lib/offline/writing/answers";

export function StepQuote({ step: { seq, at, agent, runId, stage, tool, excerpt } }: { step: QuotedStep }) {
  return (
    <>
      <p className="flex flex-wrap items-baseline gap-x-2">
        <Link href={runPath(runId, seq)} target="_blank" className="link min-w-0 py-0.5">
          <Name className="font-mono">{tool ?? stage}</Name>
        </Link>
        <Name className="text-muted text-xs">{agent}</Name>
        <span className="ml-auto text-muted text-xs">
          <Time at={at} />
        </span>
      </p>
      {excerpt && <Content label={`Entry ${seq}`} text={excerpt} unboxed />}
    </>
  );
}
