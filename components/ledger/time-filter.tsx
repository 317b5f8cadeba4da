"use client";
import clsx from "clsx";
import { FILTER } from "@/components/ui/filters";
import { useInBrowser } from "@/components/ui/time";
import { useUrlParams } from "@/components/ui/use-url-params";
import { MINUTE_MS } from "@/lib/base/time";

const asLocalInput = (time: Date): string =>
  new Date(time.getTime() - time.getTimezoneOffset() * MINUTE_MS).toISOString().slice(0, 16);

/** Typed in local time, and kept in the URL as UTC, so that a shared link means the same everywhere. */
export function TimeFilter({ name, label }: { name: string; label: string }) {
  const [{ params, set }, inBrowser] = [useUrlParams(), useInBrowser()];
  const given = params.get(name);
  const shown = given && inBrowser ? asLocalInput(new Date(given)) : "";
  function apply(value: string) {
    const time = new Date(value);
    if (value !== shown) set({ [name]: time.getFullYear() <= 9999 ? time.toISOString() : null });
  }
  return (
    <label className="flex items-center gap-2 text-muted">
      {label}
      <input
        key={shown}
        type="datetime-local"
        defaultValue={shown}
        onBlur={({ target }) => apply(target.value)}
        onKeyDown={({ key, currentTarget }) => key === "Enter" && apply(currentTarget.value)}
        className={clsx(FILTER, "text-ink")}
      />
    </label>
  );
}
