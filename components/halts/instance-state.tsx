import { Ban, Check, CircleHelp, Hourglass } from "lucide-react";
import { Badge } from "@/components/ui/badge";
import type { ReceiptInstance } from "@/lib/halts/receipt";
import { STATE_WORDS } from "@/lib/halts/words";

const ICONS = { stopped: Check, stopping: Hourglass, blocked: Ban, silent: CircleHelp };

/** Green only for what is known to have stopped. */
export function InstanceStateBadge({ state, confirmed }: Pick<ReceiptInstance, "state" | "confirmed">) {
  return (
    <Badge
      tone={confirmed ? "good" : state === "silent" ? "bad" : "warn"}
      icon={ICONS[state]}
      title={STATE_WORDS[state]}
    >
      {state}
    </Badge>
  );
}
