"use client";
import { useEffect } from "react";
import { useCoreHeard } from "@/components/live/connection";
import { useFleet } from "@/components/live/session";
import type { HaltStatus } from "@/lib/features/kill-switch/halts/answers";

const TITLE_PREFIX = /^(HALTED|DRILL|UNKNOWN) · /;

/** In the script, since a dashboard that is slow or dead during a halt would not serve a file. */
const HALTED_ICON = `data:image/svg+xml,${encodeURIComponent(
  '<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 32 32"><path d="M10 1h12l9 9v12l-9 9H10l-9-9V10z" fill="#dc2626"/><path d="M9 16h14" stroke="#fff" stroke-width="4.500" stroke-linecap="round"/></svg>',
)}`;

function markOf(halts: HaltStatus[], heard: boolean): string {
  if (!heard) return "UNKNOWN · ";
  if (halts.length === 0) return "";
  return halts.every(({ drillId }) => drillId !== null) ? "DRILL · " : "HALTED · ";
}

/** Shows a halt in the tab's title and icon, for whoever has it open in the background. */
export function useHaltedTab(): void {
  const mark = markOf(useFleet().halts, useCoreHeard());
  useEffect(() => {
    function apply() {
      const title = mark + document.title.replace(TITLE_PREFIX, "");
      if (document.querySelector("title") && document.title !== title.trim()) document.title = title;
      for (const icon of document.querySelectorAll("link[rel=icon]")) {
        const href = /HALTED|DRILL/.test(mark) ? HALTED_ICON : "/icon.svg";
        if (icon.getAttribute("href") !== href) icon.setAttribute("href", href);
      }
    }
    apply();
    if (!mark) return;
    // Next.js writes the title and the icon again on each navigation.
    const observer = new MutationObserver(apply);
    observer.observe(document.documentElement, { childList: true, characterData: true, subtree: true });
    return () => observer.disconnect();
  }, [mark]);
}
