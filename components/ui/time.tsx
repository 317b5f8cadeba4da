"use client";
import { useSyncExternalStore } from "react";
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

function formatLocal(at: number, full: boolean): string {
  const date = new Date(at);
  const clock = { hour: "2-digit", minute: "2-digit", second: "2-digit", hourCycle: "h23" } as const;
  if (full)
    return date.toLocaleString(undefined, {
      ...clock,
      year: "numeric",
      month: "short",
      day: "numeric",
      timeZoneName: "short",
    });
  const today = new Date();
  if (date.toDateString() === today.toDateString()) return date.toLocaleTimeString(undefined, clock);
  const year = date.getFullYear() === today.getFullYear() ? undefined : "numeric";
  return date.toLocaleString(undefined, { ...clock, second: undefined, year, month: "short", day: "numeric" });
}

/** Local time, with UTC on hover. `full` always gives the date and the zone, as a report should. */
export function Time({ at, full = false }: { at: number; full?: boolean }) {
  return (
    <time dateTime={new Date(at).toISOString()} title={formatUtc(at)} className="whitespace-nowrap">
      {useInBrowser() ? formatLocal(at, full) : formatUtc(at)}
    </time>
  );
}

/** "3 min ago" or "in 2 h", kept current. */
export function RelativeTime({ at }: { at: number }) {
  const now = useNow();
  const gap = Math.abs(at - (now ?? at));
  const distance = gap < 10_000 ? `${Math.round(gap / 1000)} s` : formatDuration(gap);
  const words =
    now === undefined ? formatUtc(at) : gap < 2000 ? "just now" : at < now ? `${distance} ago` : `in ${distance}`;
  return (
    <time dateTime={new Date(at).toISOString()} title={formatUtc(at)} className="whitespace-nowrap">
      {words}
    </time>
  );
}
