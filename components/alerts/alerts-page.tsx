"use client";
import { usePathname } from "next/navigation";
import type { ReactNode } from "react";
import { usePerson } from "@/components/live/session";
import { isOpenTo, SLACK } from "@/components/shell/places";
import { Link } from "@/components/ui/link";
import { Page } from "@/components/ui/page";
import { isLimited } from "@/lib/features/fleet/people/reach";
import { AddDestination } from "./add-destination";

export function AlertTabs() {
  const [path, person] = [usePathname(), usePerson()];
  const tabs = [
    { href: "/alerts", label: "Alerts" },
    { href: "/alerts/destinations", label: "Destinations" },
    ...(isLimited(person) ? [] : [{ href: "/alerts/deliveries", label: "Delivery log" }]),
    ...(isOpenTo(person, SLACK) ? [SLACK] : []),
  ];
  return (
    <nav aria-label="Alert screens" className="flex gap-5 border-b">
      {tabs.map(({ href, label }) => (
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
  );
}

/** The frame that the three alert screens share. */
export function AlertsPage({ children }: { children: ReactNode }) {
  return (
    <Page
      title="Alerts"
      description="Alerts go to Slack, PagerDuty and webhooks. Many of a kind make one message, which resolves when their cause ends."
      actions={<AddDestination />}
    >
      <AlertTabs />
      {children}
    </Page>
  );
}
