"use client";
import { useQuery } from "@tanstack/react-query";
import { useState } from "react";
import { useFleet } from "@/components/live/session";
import { readSource } from "@/components/live/use-live";
import { Button, ButtonLink } from "@/components/ui/button";
import { CopyBlock, ShownOnce } from "@/components/ui/copy";
import { runPath } from "@/components/ui/links";
import { Notice } from "@/components/ui/notice";
import { RelativeTime } from "@/components/ui/time";
import type { ConnectionState } from "@/lib/features/fleet/upstreams/queries";
import { WAYS, type Way } from "./ways";

/** The use of a key leaves no entry, so the ledger's movement would not tell of it. */
const AWAIT_FIRST_STEP_EVERY_MS = 1000;

function useFirstContact(id: string) {
  const [after] = useState(useFleet().seq);
  const queryFn = () => readSource("connection", { id, after });
  return useQuery({
    queryKey: ["dashboard", "connection", id, after],
    queryFn,
    refetchInterval: AWAIT_FIRST_STEP_EVERY_MS,
  });
}

function FirstStep({ way, state, failed }: { way: Way; state: ConnectionState | undefined; failed: boolean }) {
  if (state?.firstStep) {
    const { runId, stage, outcome } = state.firstStep;
    return (
      <Notice tone="good" link={{ href: runPath(runId), label: "Open the run" }}>
        Connected. The first step has arrived ({stage}), and its outcome was {outcome}.
      </Notice>
    );
  }
  if (failed)
    return <Notice tone="warn">The dashboard does not answer, so whether a step has arrived is not known.</Notice>;
  if (state?.otherKey?.lastUsedAt) {
    const { hint, lastUsedAt } = state.otherKey;
    return (
      <Notice tone={state.isUsed ? "good" : "waiting"}>
        {state.isUsed ? "Connected with the new key." : "The new key has not been used yet."} The old one, which ends in{" "}
        {hint}, was last used <RelativeTime at={lastUsedAt} />. Revoke it only once nothing uses it.
      </Notice>
    );
  }
  if (way.id !== "ofrep") return <Notice tone="waiting">Waiting for the first step.</Notice>;
  return state?.isUsed ? (
    <Notice tone="good">Connected. The key has been used. A flag leaves no steps.</Notice>
  ) : (
    <Notice tone="waiting">Waiting for the job to ask for the flag.</Notice>
  );
}

/** Shown once, with the key, when an agent or a key is added. */
export function ConnectAgent({ keyId, agentKey }: { keyId: string; agentKey: string }) {
  const [way, setWay] = useState(WAYS[0]);
  const { data: state, isError } = useFirstContact(keyId);
  const cli = state?.cli ?? "bin/checksix.js";
  const setUp = (
    <ButtonLink small href="/upstreams" target="_blank">
      Set it in a new tab
    </ButtonLink>
  );
  return (
    <div className="flex flex-col gap-3">
      <ShownOnce label="Key" text={agentKey} />
      <fieldset className="flex min-w-0 flex-wrap gap-1.5">
        <legend className="mb-1.5 font-medium">How does it connect?</legend>
        {WAYS.map((each) => (
          <Button
            key={each.id}
            small
            aria-pressed={each === way}
            variant={each === way ? "primary" : "plain"}
            onClick={() => setWay(each)}
          >
            {each.label}
          </Button>
        ))}
      </fieldset>
      {way.upstream && state?.upstreams.includes(way.upstream) === false && (
        <Notice tone="warn" actions={setUp}>
          No {way.upstream} upstream is set, so the proxy will refuse requests.
        </Notice>
      )}
      <p>{way.instruction}</p>
      <CopyBlock label="Snippet" text={way.snippet({ url: location.origin, key: agentKey, cli })} />
      <FirstStep way={way} state={state} failed={isError} />
    </div>
  );
}
