"use client";
import { acknowledgeBypass } from "@/app/(dashboard)/reviews/actions";
import { useCan } from "@/components/live/session";
import { useCommand } from "@/components/live/use-command";
import { useSource } from "@/components/live/use-live";
import { Button } from "@/components/ui/button";
import { withQuery } from "@/components/ui/links";
import { FailureNotice, Notice } from "@/components/ui/notice";
import { Name } from "@/components/ui/text";
import { Time } from "@/components/ui/time";
import { BYPASS_TAG } from "@/lib/rules/vocabulary";

/** Each override of a vote, until someone acknowledges it. */
export function BypassNotice() {
  const { data: bypasses = [] } = useSource("bypasses", {});
  const { run, pending, failure } = useCommand(acknowledgeBypass);
  const canAcknowledge = useCan("operator");
  return (
    <>
      {bypasses.map(({ id, agent, tool, code, by, at }) => (
        <Notice
          key={id}
          tone="bad"
          link={{ href: withQuery("/reviews", { item: id }), label: "See the ballot" }}
          actions={
            canAcknowledge && (
              <Button small disabled={pending} onClick={() => run({ id })}>
                Acknowledge
              </Button>
            )
          }
        >
          <Name>{by}</Name> overrode the vote on <Name>{tool}</Name> for <Name>{agent}</Name> at <Time at={at} />.{" "}
          <code className="font-mono text-xs">
            {BYPASS_TAG} {code}
          </code>
        </Notice>
      ))}
      <FailureNotice failure={failure} />
    </>
  );
}
