"use client";
import { useLinkStatus } from "next/link";
import { createPortal } from "react-dom";

/** Goes inside a link. The old page stays until the server answers, so this shows that the press was taken. */
export function LinkProgress() {
  if (!useLinkStatus().pending) return null;
  return createPortal(
    <div
      role="progressbar"
      aria-label="Loading the page"
      className="pointer-events-none fixed inset-x-0 top-0 z-50 h-0.5 bg-ink motion-safe:animate-pulse"
    />,
    document.body,
  );
}
