import { Stat, Stats } from "@/components/ui/facts";
import { formatCount, formatMicroUsd } from "@/components/ui/format";
import { NONE } from "@/components/ui/table";
import type { Timeline } from "@/lib/pipeline/screens/timeline";

interface MeterProps {
  label: string;
  spent: number;
  reserved?: number;
  /** Only the agent knows it, so zero may mean that it did not say. */
  reported?: boolean;
  /** The whole of which `spent` is a part, where the limit is on the whole. */
  inConversation?: number;
  /** Says what part of it is an estimate. */
  estimate?: string;
  limit: number | undefined;
  format(amount: number): string;
}

function Meter({ label, spent, reserved = 0, reported, inConversation, estimate, limit, format }: MeterProps) {
  const counted = inConversation ?? spent;
  const width = (amount: number) => ({ width: `${limit ? Math.min(100, (100 * amount) / limit) : 0}%` });
  const note = (
    <>
      {reserved > 0 && `and ${format(reserved)} reserved, `}
      {inConversation !== undefined && `${format(inConversation)} in the conversation, `}
      {limit === undefined ? "no limit" : `of ${format(limit)}`}
      {limit !== undefined && (
        <span aria-hidden className="mt-1.5 flex h-1 overflow-hidden rounded-full bg-line">
          <span className={counted + reserved >= limit ? "bg-bad" : "bg-ink"} style={width(counted)} />
          <span className="bg-edge" style={width(reserved)} />
        </span>
      )}
      {estimate && <span className="mt-1 block">{estimate}</span>}
    </>
  );
  return <Stat label={label} value={spent === 0 && reported ? NONE : format(spent)} note={note} />;
}

export function RunBudget({ run, limits, conversation }: Pick<Timeline, "run" | "limits" | "conversation">) {
  const { estimatedTokens } = conversation ?? run;
  const includes = conversation ? "That includes" : "Includes";
  const limitMicroUsd = limits.usd === undefined ? undefined : limits.usd * 1e6;
  return (
    <Stats>
      <Meter label="Cycles" spent={run.cycles} limit={limits.cycles} format={formatCount} />
      <Meter
        label="Tool calls"
        spent={run.toolCalls}
        inConversation={conversation?.toolCalls}
        limit={limits.toolCalls}
        format={formatCount}
      />
      <Meter
        reported
        label="Tokens"
        spent={run.spentTokens}
        reserved={run.reservedTokens}
        inConversation={conversation?.spentTokens}
        estimate={estimatedTokens ? `${includes} ${formatCount(estimatedTokens)} estimated` : undefined}
        limit={limits.tokens}
        format={formatCount}
      />
      <Meter
        reported
        label="Cost"
        spent={run.spentMicroUsd}
        reserved={run.reservedMicroUsd}
        inConversation={conversation?.spentMicroUsd}
        estimate={estimatedTokens ? `${includes} estimates` : undefined}
        limit={limitMicroUsd}
        format={formatMicroUsd}
      />
    </Stats>
  );
}
