"use client";
import clsx from "clsx";
import { useState } from "react";
import { FILTER } from "@/components/ui/filters";
import { Notice } from "@/components/ui/notice";
import { useInBrowser } from "@/components/ui/time";
import { useUrlParams } from "@/components/ui/use-url-params";
import { MINUTE_MS, toIso } from "@/lib/base/time";

const asLocalInput = (time: Date): string =>
  new Date(time.getTime() - time.getTimezoneOffset() * MINUTE_MS).toISOString().slice(0, 16);

/** A period takes in the whole of its last minute. */
const WITHIN_MINUTE_MS = { from: 0, to: MINUTE_MS - 1 };

/** Typed in local time, and kept in the URL as UTC, so that a shared link means the same everywhere. It needs a form. */
export function TimeFilter({ name, label }: { name: "from" | "to"; label: string }) {
  const [{ params, set }, inBrowser] = [useUrlParams(), useInBrowser()];
  const given = params.get(name) ?? "";
  const [typed, setTyped] = useState({ over: given, utc: given });
  if (typed.over !== given) setTyped({ over: given, utc: given });

  function change({ value, validity }: HTMLInputElement) {
    const utc = value && validity.valid ? toIso(new Date(value).getTime() + WITHIN_MINUTE_MS[name]) : "";
    setTyped({ over: given, utc });
  }
  function apply({ form, validity }: HTMLInputElement) {
    // With the other fields, whose own changes may still be on their way to the URL.
    if (form && validity.valid && typed.utc !== given)
      set(Object.fromEntries([...new FormData(form)].map(([field, value]) => [field, String(value)])));
  }
  const shown = given && inBrowser ? asLocalInput(new Date(given)) : "";
  return (
    <label className="flex items-center gap-2 text-muted">
      {label}
      <input
        key={shown}
        type="datetime-local"
        min="1970-01-02T00:00"
        max="9999-12-30T00:00"
        defaultValue={shown}
        onChange={({ target }) => change(target)}
        onBlur={({ target }) => apply(target)}
        onKeyDown={({ key, currentTarget }) =>
          key === "Enter" && currentTarget.reportValidity() && apply(currentTarget)
        }
        className={clsx(FILTER, "text-ink user-invalid:border-bad!")}
      />
      <input type="hidden" name={name} value={typed.utc} />
    </label>
  );
}

export const isBackwards = (params: Pick<URLSearchParams, "get">): boolean =>
  Date.parse(params.get("from") ?? "") > Date.parse(params.get("to") ?? "");

export function BackwardsPeriodNotice() {
  if (!isBackwards(useUrlParams().params)) return null;
  return (
    <Notice tone="bad">From is later than To, so there is nothing to show or download. Change one of them.</Notice>
  );
}
