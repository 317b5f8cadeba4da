"use client";
import { usePathname } from "next/navigation";
import type { ReactNode } from "react";
import { FLEET, useCan, usePerson } from "@/components/live/session";
import { Link } from "@/components/ui/link";
import { Page } from "@/components/ui/page";
import { isLimited } from "@/lib/features/fleet/people/reach";
import { AddDestination } from "./add-destination";

const TABS = { "/alerts": "Alerts", "/alerts/destinations": "Destinations", "/alerts/deliveries": "Delivery log" };

/** The frame that the three alert screens share. */
export function AlertsPage({ children }: { children: ReactNode }) {
  const [path, person] = [usePathname(), usePerson()];
  const tabs = Object.entries(TABS).filter(([href]) => href !== "/alerts/deliveries" || !isLimited(person));
  return (
    <Page
      title="Alerts"
      description="Alerts go to Slack, PagerDuty and webhooks. A storm is one page, and a page resolves when its cause ends."
      actions={useCan("admin", FLEET) && <AddDestination />}
    >
      <nav aria-label="Alert screens" className="flex gap-5 border-b">
        {tabs.map(([href, label]) => (
          <Link
            key={href}
            href={href}
            aria-current={href === path ? "page" : undefined}
            className="-mb-px border-transparent border-b-2 py-2 font-medium text-muted hover:text-ink aria-[current]:border-ink aria-[current]:text-ink"
          >
            {label}
          </Link>
        ))}
      </nav>
      {children}
    </Page>
  );
}
