import { Ban, Check, CircleHelp, Hourglass, Play, ScrollText } from "lucide-react";
import { Badge } from "@/components/ui/badge";
import type { ReceiptInstance } from "@/lib/features/kill-switch/halts/answers";
import { STATE_WORDS } from "@/lib/features/kill-switch/halts/words";

const ICONS = {
  stopped: Check,
  stopping: Hourglass,
  blocked: Ban,
  silent: CircleHelp,
  unstoppable: ScrollText,
  resumed: Play,
};
const TONES = {
  stopped: "good",
  stopping: "warn",
  blocked: "warn",
  silent: "bad",
  unstoppable: "bad",
  resumed: "neutral",
} as const;

/** Green only for what is known to have stopped. */
export function InstanceStateBadge({ state, confirmed }: Pick<ReceiptInstance, "state" | "confirmed">) {
  return (
    <Badge tone={confirmed ? "good" : TONES[state]} icon={ICONS[state]} title={STATE_WORDS[state]}>
      {state}
    </Badge>
  );
}
