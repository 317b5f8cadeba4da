"use client";
import { usePathname } from "next/navigation";
import type { ReactNode } from "react";
import { useCan } from "@/components/live/session";
import { Link } from "@/components/ui/link";
import { Page } from "@/components/ui/page";
import { AddDestination } from "./add-destination";

const TABS = { "/alerts": "Alerts", "/alerts/destinations": "Destinations", "/alerts/deliveries": "Delivery log" };

/** The frame that the three alert screens share. */
export function AlertsPage({ children }: { children: ReactNode }) {
  const path = usePathname();
  return (
    <Page
      title="Alerts"
      description="Alerts go to Slack, PagerDuty and webhooks. A storm is one page, and a page resolves when its cause ends."
      actions={useCan("admin") && <AddDestination />}
    >
      <nav aria-label="Alert screens" className="flex gap-5 border-b">
        {Object.entries(TABS).map(([href, label]) => (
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
