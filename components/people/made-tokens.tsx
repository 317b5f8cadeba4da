"use client";
import { takeOverToken } from "@/app/(dashboard)/people/actions";
import { useCommand } from "@/components/live/use-command";
import { useRoute } from "@/components/live/use-live";
import { Badge } from "@/components/ui/badge";
import { Button } from "@/components/ui/button";
import { formatActor } from "@/components/ui/format";
import { FailureNotice, Notice } from "@/components/ui/notice";
import { Code, Name } from "@/components/ui/text";
import { RelativeTime } from "@/components/ui/time";
import type { MadeToken } from "@/lib/features/fleet/answers";

function TokenItem({ id, hint, label, holder, role, takenOverBy, lastUsedAt, fate }: MadeToken) {
  const { run, pending, failure } = useCommand(takeOverToken);
  const why = takenOverBy && fate === "taken_over" ? `${formatActor(takenOverBy)} took it over` : "its holder signs in";
  return (
    <li className="flex flex-col gap-2 py-2">
      <div className="flex items-center gap-3">
        <div className="min-w-0 flex-1">
          <p>
            <Name className="font-medium">{holder}</Name> <Badge>{role}</Badge>{" "}
            <span className="inline-block">
              <Code>…{hint}</Code>
            </span>{" "}
            {label && <Name>{label}</Name>}
          </p>
          <p className="wrap-anywhere text-muted text-xs">
            {fate === "ends" ? <strong className="text-bad">Will end.</strong> : <bdi>Will go on: {why}.</bdi>}{" "}
            {lastUsedAt === null ? (
              "Never used."
            ) : (
              <>
                Last used <RelativeTime at={lastUsedAt} />.
              </>
            )}
          </p>
        </div>
        {fate === "ends" && (
          <Button small disabled={pending} onClick={() => run({ id })}>
            Take over
          </Button>
        )}
      </div>
      <FailureNotice failure={failure} />
    </li>
  );
}

/** What a person made for others, so that nothing that is still needed ends with them. */
export function MadeTokens({ name, onlyAdmins }: { name: string; onlyAdmins?: boolean }) {
  const { data, error } = useRoute("GET /v1/people/{name}/made-tokens", { params: { name } });
  if (!data && error) return <Notice tone="bad">The tokens that they made cannot be listed. {error.message}</Notice>;
  if (!data) return <p className="text-muted">Looking for tokens that they made…</p>;
  const tokens = data.tokens.filter(({ role }) => !onlyAdmins || role === "admin");
  if (tokens.length === 0) return onlyAdmins ? null : <p className="text-muted">They made no tokens for others.</p>;
  return (
    <section aria-label="Tokens that they made for others">
      <h3 className="font-medium">
        {onlyAdmins ? "If they are no longer an admin" : "Tokens that they made for others"}
      </h3>
      <p className="text-muted text-xs">
        Take over any that is still needed, such as the on-call token. They may have kept a copy, so replace it soon.
      </p>
      <ul className="mt-2 divide-y border-y">
        {tokens.map((token) => (
          <TokenItem key={token.id} {...token} />
        ))}
      </ul>
    </section>
  );
}
