"use client";
import { useSource } from "@/components/live/use-live";
import { plural } from "@/components/ui/format";
import { Link } from "@/components/ui/link";
import { Notice } from "@/components/ui/notice";
import { Prose } from "@/components/ui/text";
import { RelativeTime } from "@/components/ui/time";
import type { Proof } from "@/lib/features/kill-switch/drills/queries";
import { describeScope } from "@/lib/features/kill-switch/halts/scope";
import { drillPath } from "./drill-state";

function Proven({ passed, stale }: Proof) {
  if (!passed) return "The kill switch has never been proven by a drill.";
  return (
    <>
      The kill switch was <Link href={drillPath(passed.id)}>last proven</Link> <RelativeTime at={passed.endedAt} />
      {stale && ", more than a quarter ago"}, on{" "}
      {passed.instances !== null && `${plural(passed.instances, "instance")} of `}
      <Prose>{describeScope(passed.scope)}</Prose>.
    </>
  );
}

/** When a drill last proved the kill switch, and any drill that is under way. */
export function ProofNotices({ proof }: { proof: Proof }) {
  const { stale, failed, next, underWay } = proof;
  return (
    <>
      {underWay.map(({ id, state, scope }) => (
        <Notice key={id} tone="waiting" link={{ href: drillPath(id), label: "Open the drill" }}>
          A drill over <Prose>{describeScope(scope)}</Prose> is{" "}
          {state === "paging" ? "waiting for the on-call person to fire it" : "running"}.
        </Notice>
      ))}
      <Notice tone={failed ? "bad" : stale ? "warn" : "neutral"}>
        {failed && (
          <>
            <Link href={drillPath(failed.id)}>A drill failed</Link> <RelativeTime at={failed.endedAt} />.{" "}
          </>
        )}
        <Proven {...proof} />{" "}
        {next ? (
          <>
            The <Link href={drillPath(next.id)}>next drill</Link> is due <RelativeTime at={next.dueAt} />.
          </>
        ) : (
          <>
            No <Link href="/drills">drill</Link> is scheduled.
          </>
        )}
      </Notice>
    </>
  );
}

export function LastProven() {
  const { data } = useSource("proof", {});
  return data ? <ProofNotices proof={data} /> : <Notice>Looking up when the kill switch was last proven.</Notice>;
}
