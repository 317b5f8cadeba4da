"use client";
import { acknowledgeBypass } from "@/app/(dashboard)/reviews/actions";
import { useCommand } from "@/components/live/use-command";
import { useSource } from "@/components/live/use-live";
import { withQuery } from "@/components/ui/links";
import { FailureNotice, Notice } from "@/components/ui/notice";
import { RoleButton } from "@/components/ui/role-button";
import { Name } from "@/components/ui/text";
import { Time } from "@/components/ui/time";
import { BYPASS_TAG } from "@/lib/rules/vocabulary";

/** Each override of a vote, until someone acknowledges it. */
export function BypassNotice() {
  const { data: bypasses = [] } = useSource("bypasses", {});
  const { run, pending, failure } = useCommand(acknowledgeBypass);
  return (
    <>
      {bypasses.map(({ id, agent, tool, code, by, at }) => (
        <Notice
          key={id}
          tone="bad"
          link={{ href: withQuery("/reviews", { item: id }), label: "See the ballot" }}
          actions={
            <RoleButton needs="operator" small disabled={pending} onClick={() => run({ id })}>
              Acknowledge
            </RoleButton>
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
