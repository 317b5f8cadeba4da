"use client";
import { withdrawVerification } from "@/app/(dashboard)/peers/actions";
import { Badge } from "@/components/ui/badge";
import { ReasonDialog } from "@/components/ui/dialog";
import { Link } from "@/components/ui/link";
import { Name, Prose, Sentence } from "@/components/ui/text";
import { RelativeTime } from "@/components/ui/time";
import type { Verification } from "@/lib/features/peers/verify-peer";
import { ANOTHER_TEAM } from "@/lib/rules/scope";
import { VerifyPeer } from "./verify-peer";

interface Props {
  agent: string;
  peer: string;
  verification: Verification | undefined;
}

function Withdraw({ agent, peer }: Omit<Props, "verification">) {
  if (peer === ANOTHER_TEAM) return null;
  return (
    <ReasonDialog
      small
      needs="operator"
      trigger="Withdraw"
      title="Withdraw this verification"
      submitLabel="Withdraw"
      submit={(reason) => withdrawVerification({ name: agent, peer, reason })}
    />
  );
}

/** How a peer's verification stands, with the button that changes it. */
export function VerificationStatus({ agent, peer, verification }: Props) {
  const ended = verification?.ended;
  if (!verification || ended) {
    return (
      <div className="flex flex-wrap items-center justify-end gap-2 text-xs">
        {ended && (
          <Link href={`/ledger/${ended.seq}`}>
            <Sentence>{`Verification ${ended.withdrawnBy ? `withdrawn by ${ended.withdrawnBy}` : "cancelled by new evidence"}`}</Sentence>
          </Link>
        )}
        <VerifyPeer small agent={agent} peer={peer} />
      </div>
    );
  }
  const { finding, by, reason, expiresAt } = verification;
  return (
    <div className="flex flex-wrap items-center justify-end gap-2 text-muted text-xs">
      <Badge tone="good">{finding === "benign" ? "verified benign" : "verified not modelling"}</Badge>
      <span className="max-w-64">
        by <Name>{by}</Name>, expires <RelativeTime at={expiresAt} />
        {reason && <Prose className="line-clamp-2">{reason}</Prose>}
      </span>
      <Withdraw agent={agent} peer={peer} />
    </div>
  );
}
