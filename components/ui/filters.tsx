"use client";
// Every list filters through its URL, so that any view can be shared.

import clsx from "clsx";
import { ListFilter } from "lucide-react";
import { Children, type ReactNode, useState } from "react";
import { useFleet } from "@/components/live/session";
import { RANGE_NAMES, type RangeName } from "@/lib/features/rollups/range";
import { Button } from "./button";
import { CONTROL, type Option, Options } from "./field";
import { Link } from "./link";
import { useUrlParams } from "./use-url-params";

/** With more than this, a phone would show filters where the rows should be. */
const MAX_FILTERS_UNFOLDED = 2;

export const FILTER = clsx(CONTROL, "h-9 border-edge/60!");

export function Filters({ children }: { children: ReactNode }) {
  const [open, setOpen] = useState(useUrlParams().isFiltered);
  const folds = Children.count(children) > MAX_FILTERS_UNFOLDED;
  return (
    <search className="flex flex-wrap items-center gap-2 print:hidden">
      {folds && (
        <Button aria-expanded={open} className="sm:hidden" onClick={() => setOpen(!open)}>
          <ListFilter aria-hidden />
          Filters
        </Button>
      )}
      <div className={folds && !open ? "hidden sm:contents" : "contents"}>{children}</div>
    </search>
  );
}

interface SelectFilterProps {
  name: string;
  label: string;
  /** The text for no filter. The label "Outcome" gives "Any outcome". */
  any?: string;
  options: readonly Option[];
}

export function SelectFilter({ name, label, any = `Any ${label.toLowerCase()}`, options }: SelectFilterProps) {
  const { params, set } = useUrlParams();
  const value = params.get(name) ?? "";
  const listed =
    value === "" || options.some((option) => (typeof option === "string" ? option : option.value) === value);
  return (
    <select
      aria-label={label}
      value={value}
      onChange={({ target }) => set({ [name]: target.value })}
      className={clsx(FILTER, "field-sizing-content w-auto! max-w-52", value !== "" && "bg-sunken! font-medium")}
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
      name={name}
      aria-label={label}
      placeholder={label}
      defaultValue={value}
      maxLength={200}
      onKeyDown={({ key, currentTarget }) => key === "Enter" && set({ [name]: currentTarget.value })}
      onChange={({ target }) => target.value === "" && set({ [name]: null })}
      className={clsx(FILTER, "w-44!")}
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
          className="flex h-full items-center rounded px-2 sm:px-2.5 font-medium text-muted text-xs hover:text-ink aria-[current]:bg-ink aria-[current]:text-page"
        >
          {name}
        </Link>
      ))}
    </nav>
  );
}

export function AgentAndRange({ range }: { range: RangeName }) {
  return (
    <>
      <AgentFilter />
      <RangeControl range={range} />
    </>
  );
}
