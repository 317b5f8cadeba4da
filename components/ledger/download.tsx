"use client";
import { Download } from "lucide-react";
import type { MouseEvent, ReactNode, RefObject } from "react";
import { buttonClass } from "@/components/ui/button";
import { isBackwards } from "./time-filter";

interface DownloadLinkProps {
  href: string;
  /** The file's name, where the server gives none. */
  as?: string;
  /** What its fields hold now replaces the same parameters of `href`, even if the page has not followed them yet. */
  filters?: RefObject<HTMLFormElement | null>;
  children: ReactNode;
}

export function DownloadLink({ href, as = "", filters, children }: DownloadLinkProps) {
  function takeFilters(event: MouseEvent<HTMLAnchorElement>) {
    if (!filters?.current) return;
    if (!filters.current.reportValidity()) return event.preventDefault();
    const url = new URL(href, location.origin);
    for (const [name, value] of new FormData(filters.current)) {
      if (value === "") url.searchParams.delete(name);
      else url.searchParams.set(name, String(value));
    }
    // An empty file would look like a quiet period. The screen says what is wrong.
    if (isBackwards(url.searchParams)) return event.preventDefault();
    event.currentTarget.href = url.href;
  }
  return (
    <a href={href} download={as} onClick={takeFilters} className={buttonClass({})}>
      <Download aria-hidden />
      {children}
    </a>
  );
}
