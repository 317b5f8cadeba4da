import {
  BellRing,
  BookLock,
  Bot,
  Cable,
  Gauge,
  Inbox,
  LayoutDashboard,
  ListChecks,
  ListTree,
  type LucideIcon,
  MessageSquare,
  OctagonMinus,
  Radar,
  ScanSearch,
  Shield,
  Siren,
  SlidersHorizontal,
  Users,
} from "lucide-react";
import type { Rights } from "@/lib/features/fleet/people/caller";
import { atLeast, type Role } from "@/lib/features/fleet/people/roles";

export interface Place {
  href: string;
  label: string;
  icon: LucideIcon;
  role?: Role;
  /** It is not for a role that is limited to tags. */
  ofFleet?: true;
  /** A tab of this screen that has an address of its own. It keeps the navigation short, and Find still offers it. */
  tab?: Place;
}

export const isOpenTo = ({ role, tags }: Rights, place: Place): boolean =>
  atLeast(role, place.role ?? "viewer") && (tags === null || !place.ofFleet);

export const SLACK: Place = { href: "/slack", label: "Slack", icon: MessageSquare, role: "admin", ofFleet: true };

/** Grouped by the three jobs that people come to do, and then setting up. */
export const PLACES: Record<string, Place[]> = {
  "On call": [
    { href: "/", label: "Overview", icon: LayoutDashboard },
    { href: "/halts", label: "Halts", icon: OctagonMinus },
    { href: "/agents", label: "Agents", icon: Bot },
    { href: "/runs", label: "Runs", icon: ListTree },
  ],
  "Review and tune": [
    { href: "/reviews", label: "Reviews", icon: Inbox },
    { href: "/findings", label: "Findings", icon: ScanSearch },
    { href: "/peers", label: "Peers", icon: Radar },
    { href: "/invariants", label: "Invariants", icon: ListChecks },
    { href: "/calibration", label: "Calibration", icon: Gauge },
    { href: "/policy", label: "Policy", icon: SlidersHorizontal },
    { href: "/guard", label: "Guard", icon: Shield },
  ],
  "Drill and prove": [
    { href: "/drills", label: "Drills", icon: Siren },
    { href: "/ledger", label: "Ledger", icon: BookLock },
  ],
  "Set up": [
    { href: "/alerts", label: "Alerts", icon: BellRing, tab: SLACK },
    { href: "/upstreams", label: "Upstreams", icon: Cable, role: "admin", ofFleet: true },
    { href: "/people", label: "People", icon: Users, role: "admin" },
  ],
};
