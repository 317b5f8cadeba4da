"use client";
import { CircleUser } from "lucide-react";
import { usePathname } from "next/navigation";
import { usePerson } from "@/components/live/session";
import { Link } from "@/components/ui/link";
import { OneLine } from "@/components/ui/text";
import { isOpenTo, PLACES } from "./places";

const ITEM =
  "flex h-8 items-center gap-2 rounded-md px-2 text-muted hover:bg-sunken hover:text-ink aria-[current]:bg-sunken aria-[current]:font-medium aria-[current]:text-ink max-lg:h-10";

export function Navigation({ onGo }: { onGo?(): void }) {
  const [path, person] = [usePathname(), usePerson()];
  const { name, role } = person;
  const current = (href: string) => (path === href || path.startsWith(`${href}/`) ? "page" : undefined);
  return (
    <nav aria-label="Main" className="flex h-full flex-col gap-4">
      {Object.entries(PLACES).map(([group, places]) => (
        <div key={group}>
          <p className="mb-1 px-2 font-medium text-muted text-xs">{group}</p>
          <ul aria-label={group} className="max-lg:grid max-lg:grid-cols-2">
            {places
              .filter((place) => isOpenTo(person, place))
              .map(({ href, label, icon: Icon, tab }) => (
                <li key={href}>
                  <Link
                    href={href}
                    onClick={onGo}
                    aria-current={current(href) ?? (tab && current(tab.href))}
                    className={ITEM}
                  >
                    <Icon aria-hidden className="size-4" />
                    {label}
                  </Link>
                </li>
              ))}
          </ul>
        </div>
      ))}
      <Link href="/account" onClick={onGo} aria-current={current("/account")} className={`${ITEM} mt-auto shrink-0`}>
        <CircleUser aria-hidden className="size-4 shrink-0" />
        <OneLine>{name}</OneLine>
        <span className="ml-auto text-xs">{role}</span>
      </Link>
    </nav>
  );
}
