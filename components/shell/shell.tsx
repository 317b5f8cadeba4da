"use client";
import { FlaskConical, Menu, Users } from "lucide-react";
import { type ReactNode, useState } from "react";
import { FleetState } from "@/components/halts/fleet-state";
import { HaltBanner } from "@/components/halts/halt-banner";
import { KillSwitch } from "@/components/halts/kill-switch";
import { usePerson } from "@/components/live/session";
import { Badge } from "@/components/ui/badge";
import { Button } from "@/components/ui/button";
import { Dialog } from "@/components/ui/dialog";
import { Link } from "@/components/ui/link";
import { describeReach, isLimited } from "@/lib/features/fleet/people/reach";
import { Brand } from "./brand";
import { ConnectionNotice } from "./connection-notice";
import { Navigation } from "./navigation";
import { Palette } from "./palette";
import { useHaltedTab } from "./use-halted-tab";

/** The frame of every page. The fleet's state and the kill switch never scroll away. */
export function Shell({ simulated, children }: { simulated: boolean; children: ReactNode }) {
  const [menuOpen, setMenuOpen] = useState(false);
  const closeMenu = () => setMenuOpen(false);
  const person = usePerson();
  useHaltedTab();
  return (
    <div className="lg:pl-52 print:pl-0">
      <a
        href="#main"
        className="sr-only rounded-md bg-surface focus:not-sr-only focus:fixed focus:top-2 focus:left-2 focus:z-30 focus:p-2"
      >
        Skip to the content
      </a>
      <aside className="fixed inset-y-0 left-0 flex w-52 flex-col gap-3 overflow-y-auto border-r bg-surface p-3 max-lg:hidden print:hidden">
        <Link href="/" className="px-2 py-1">
          <Brand />
        </Link>
        <Navigation />
      </aside>
      <header className="sticky top-0 z-20 flex min-h-14 items-center gap-2 border-b bg-surface px-2 py-1 sm:px-4 lg:px-6 print:hidden">
        <Button variant="quiet" aria-label="Menu" className="px-2! lg:hidden" onClick={() => setMenuOpen(true)}>
          <Menu aria-hidden />
        </Button>
        <div className="min-w-0 flex-1">
          <FleetState />
        </div>
        <Palette />
        <KillSwitch />
      </header>
      {menuOpen && (
        <Dialog title={<Brand />} onClose={closeMenu}>
          <Navigation onGo={closeMenu} />
        </Dialog>
      )}
      <main id="main" className="mx-auto flex max-w-[90rem] flex-col gap-4 p-3 sm:p-4 lg:p-6 print:p-0">
        {simulated && (
          <p className="-mb-1 flex items-center gap-2 text-muted text-xs">
            <Badge tone="waiting" icon={FlaskConical}>
              Demo
            </Badge>
            The agents and their history are simulated.
          </p>
        )}
        {isLimited(person) && (
          <p className="-mb-1 flex items-center gap-2 text-muted text-xs">
            <Badge icon={Users}>Limited</Badge>
            <bdi className="wrap-anywhere">Every list and count here covers {describeReach(person)}.</bdi>
          </p>
        )}
        <ConnectionNotice />
        <HaltBanner />
        {children}
      </main>
    </div>
  );
}
