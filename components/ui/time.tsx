"use client";
import clsx from "clsx";
import { useSyncExternalStore } from "react";
import { DAY_MS } from "@/lib/base/time";
import { formatDuration } from "./format";

function everySecond(tick: () => void): () => void {
  const timer = setInterval(tick, 1000);
  return () => clearInterval(timer);
}

/** The time, to the second. Undefined on the server, whose clock and zone are not the reader's. */
export const useNow = (): number | undefined =>
  useSyncExternalStore(
    everySecond,
    () => Math.floor(Date.now() / 1000) * 1000,
    () => undefined,
  );

export const useInBrowser = (): boolean =>
  useSyncExternalStore(
    () => () => {},
    () => true,
    () => false,
  );

export const formatUtc = (at: number): string => `${new Date(at).toISOString().slice(0, 19).replace("T", " ")} UTC`;

/** Within this, the clock alone leaves no doubt of the day. */
const RECENT_MS = DAY_MS / 2;
/** Within this, the day leaves no doubt of the year. */
const NEAR_MS = 150 * DAY_MS;

const CLOCK = { hour: "2-digit", minute: "2-digit", hourCycle: "h23" } as const;
const DAY = { month: "short", day: "2-digit" } as const;

function offsetOf(date: Date): string {
  const minutes = -date.getTimezoneOffset();
  const digits = [Math.abs(minutes) / 60, Math.abs(minutes) % 60].map((part) => `${Math.floor(part)}`.padStart(2, "0"));
  return `UTC${minutes < 0 ? "−" : "+"}${digits.join(":")}`;
}

/** Its length does not depend on the zone, so the server can keep just the room that the reader's time will take. */
function formatLocal(at: number, full: boolean): string {
  const [date, age] = [new Date(at), Date.now() - at];
  const write = (parts: Intl.DateTimeFormatOptions) => date.toLocaleString("en-US", { ...CLOCK, ...parts });
  if (full) return `${write({ ...DAY, year: "numeric", second: "2-digit" })} ${offsetOf(date)}`;
  if (Math.abs(age) < RECENT_MS) return write({ second: "2-digit" });
  return write({ ...DAY, year: Math.abs(age) < NEAR_MS ? undefined : "numeric" });
}

interface StampProps {
  at: number;
  isLocal?: boolean;
  wraps?: boolean;
  children: string;
}

function Stamp({ at, isLocal, wraps, children }: StampProps) {
  const inBrowser = useInBrowser();
  return (
    // The server has its own zone and clock. The key replaces what it wrote, and its local time is never seen.
    <time
      key={String(inBrowser)}
      suppressHydrationWarning
      dateTime={new Date(at).toISOString()}
      title={formatUtc(at)}
      className={clsx(!wraps && "whitespace-nowrap", isLocal && !inBrowser && "invisible")}
    >
      {children}
    </time>
  );
}

/** Local time, with UTC on hover. `full` always gives the date and the zone, as a report should. */
export function Time({ at, full = false }: { at: number; full?: boolean }) {
  return (
    <Stamp isLocal wraps={full} at={at}>
      {formatLocal(at, full)}
    </Stamp>
  );
}

/** "3 min ago" or "in 2 h", kept current. */
export function RelativeTime({ at }: { at: number }) {
  const now = useNow() ?? Date.now();
  const gap = Math.abs(at - now);
  const distance = gap < 10_000 ? `${Math.round(gap / 1000)} s` : formatDuration(gap);
  return <Stamp at={at}>{gap < 2000 ? "just now" : at < now ? `${distance} ago` : `in ${distance}`}</Stamp>;
}
