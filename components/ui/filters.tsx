"use client";
// Every list filters through its URL, so that any view can be shared.
import clsx from "clsx";
import { usePathname, useRouter, useSearchParams } from "next/navigation";
import type { ReactNode } from "react";
import { useFleet } from "@/components/live/session";
import { RANGE_NAMES, type RangeName } from "@/lib/rollups/range";
import { ButtonLink } from "./button";
import { CONTROL, type Option, Options } from "./field";
import { Link } from "./link";
import { withQuery } from "./links";

/** The URL's parameters, and this page's address with some of them changed. A change starts from the first page. */
export function useUrlParams() {
  const [path, params, router] = [usePathname(), useSearchParams(), useRouter()];
  const hrefWith = (changes: Record<string, string | number | null>) =>
    withQuery(path, { ...Object.fromEntries(params), before: null, after: null, item: null, ...changes });
  return {
    params,
    hrefWith,
    set: (changes: Record<string, string | null>) => router.push(hrefWith(changes), { scroll: false }),
  };
}

export function Filters({ children }: { children: ReactNode }) {
  return <search className="flex flex-wrap items-center gap-2 print:hidden">{children}</search>;
}

/** `any` is the text for no filter, such as "Any outcome". */
export function SelectFilter({
  name,
  label,
  any,
  options,
}: {
  name: string;
  label: string;
  any: string;
  options: readonly Option[];
}) {
  const { params, set } = useUrlParams();
  const value = params.get(name) ?? "";
  const listed =
    value === "" || options.some((option) => (typeof option === "string" ? option : option.value) === value);
  return (
    <select
      aria-label={label}
      value={value}
      onChange={({ target }) => set({ [name]: target.value })}
      className={clsx(CONTROL, "h-9 w-auto! max-w-44")}
    >
      <Options options={[{ value: "", label: any }, ...options, ...(listed ? [] : [value])]} />
    </select>
  );
}

export function AgentFilter() {
  return (
    <SelectFilter name="agent" label="Agent" any="All agents" options={useFleet().agents.map(({ name }) => name)} />
  );
}

/** Applies on Enter. */
export function TextFilter({ name, label }: { name: string; label: string }) {
  const { params, set } = useUrlParams();
  const value = params.get(name) ?? "";
  return (
    <input
      key={value}
      type="search"
      aria-label={label}
      placeholder={label}
      defaultValue={value}
      maxLength={200}
      onKeyDown={({ key, currentTarget }) => key === "Enter" && set({ [name]: currentTarget.value })}
      onChange={({ target }) => target.value === "" && set({ [name]: null })}
      className={clsx(CONTROL, "h-9 sm:w-52")}
    />
  );
}

/** The one time-range control. */
export function RangeControl({ range }: { range: RangeName }) {
  const { hrefWith } = useUrlParams();
  return (
    <nav
      aria-label="Time range"
      className="flex h-9 items-center rounded-md border border-edge/60 bg-surface p-0.5 print:hidden"
    >
      {RANGE_NAMES.map((name) => (
        <Link
          key={name}
          href={hrefWith({ range: name })}
          scroll={false}
          aria-current={name === range || undefined}
          className="flex h-full items-center rounded px-2.5 font-medium text-muted text-xs hover:text-ink aria-[current]:bg-ink aria-[current]:text-page"
        >
          {name}
        </Link>
      ))}
    </nav>
  );
}

/** For a list made with `pageOf`. */
export function Pager({ next }: { next: number | string | null }) {
  const { params, hrefWith } = useUrlParams();
  if (next === null && !params.has("before")) return null;
  return (
    <nav aria-label="Pages" className="flex justify-end gap-2">
      {params.has("before") && <ButtonLink href={hrefWith({})}>Newest</ButtonLink>}
      {next !== null && <ButtonLink href={hrefWith({ before: next })}>Older</ButtonLink>}
    </nav>
  );
}
