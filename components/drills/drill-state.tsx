import {
  BellRing,
  CalendarClock,
  CalendarX,
  Check,
  CircleHelp,
  type LucideIcon,
  SkipForward,
  Timer,
  X,
} from "lucide-react";
import { Badge } from "@/components/ui/badge";
import type { Tone } from "@/components/ui/tone";
import type { DrillState } from "@/lib/features/kill-switch/drills/vocabulary";

export const STATE_LOOKS: Record<DrillState, { tone: Tone; icon: LucideIcon }> = {
  scheduled: { tone: "neutral", icon: CalendarClock },
  paging: { tone: "waiting", icon: BellRing },
  running: { tone: "waiting", icon: Timer },
  passed: { tone: "good", icon: Check },
  failed: { tone: "bad", icon: X },
  inconclusive: { tone: "warn", icon: CircleHelp },
  missed: { tone: "warn", icon: CalendarX },
  skipped: { tone: "neutral", icon: SkipForward },
};

export const DrillBadge = ({ state }: { state: DrillState }) => <Badge {...STATE_LOOKS[state]}>{state}</Badge>;

export const drillPath = (id: string): string => `/drills/${id}`;
