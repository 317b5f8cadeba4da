import { Ban, Check, CircleHelp, Hourglass, Play, ScrollText } from "lucide-react";
import { Badge } from "@/components/ui/badge";
import type { ReceiptInstance } from "@/lib/features/kill-switch/halts/answers";
import { STATE_WORDS } from "@/lib/features/kill-switch/halts/words";

const LOOKS = {
  stopped: { tone: "good", icon: Check },
  stopping: { tone: "warn", icon: Hourglass },
  blocked: { tone: "warn", icon: Ban },
  silent: { tone: "bad", icon: CircleHelp },
  unstoppable: { tone: "bad", icon: ScrollText },
  resumed: { tone: "neutral", icon: Play },
} as const;

/** Green only for what is known to have stopped. */
export function InstanceStateBadge({ state, confirmed }: Pick<ReceiptInstance, "state" | "confirmed">) {
  return (
    <Badge tone={confirmed ? "good" : LOOKS[state].tone} icon={LOOKS[state].icon} title={STATE_WORDS[state]}>
      {state}
    </Badge>
  );
}
