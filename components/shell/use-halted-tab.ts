"use client";
import { useEffect } from "react";
import { useFleet } from "@/components/live/session";

const MARKS = /^(HALTED|DRILL) · /;

/** Shows a halt in the tab's title and icon, for whoever has it open in the background. */
export function useHaltedTab(): void {
  const { halts } = useFleet();
  const mark = halts.length === 0 ? "" : halts.every(({ drillId }) => drillId !== null) ? "DRILL · " : "HALTED · ";
  useEffect(() => {
    function apply() {
      const title = mark + document.title.replace(MARKS, "");
      if (document.querySelector("title") && document.title !== title.trim()) document.title = title;
      for (const icon of document.querySelectorAll("link[rel=icon]")) {
        const href = mark ? "/icon-halted.svg" : "/icon.svg";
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
