"use client";
import clsx from "clsx";
import { useLayoutEffect, useRef } from "react";
import { Badge } from "@/components/ui/badge";
import { formatCount } from "@/components/ui/format";
import { Name, OneLine, Prose } from "@/components/ui/text";
import { RelativeTime } from "@/components/ui/time";
import type { QueueRow } from "@/lib/features/reviews/queries";
import type { Placed } from "./arrange";
import { headlineOf, KindBadge, resultWords, TimeLeft } from "./row-parts";

export type ListedRow = Placed<QueueRow> & {
  /** What this person has just decided, before the list says so. */
  verdict?: string;
};

interface ListProps {
  rows: ListedRow[];
  cursor: string | undefined;
  /** Absent for someone who cannot act. */
  selection?: { ids: ReadonlySet<string>; toggle(id: string): void };
  onOpen(id: string): void;
}

function Standing({ row }: { row: ListedRow }) {
  const words = row.state === "open" ? (row.verdict ?? (row.gone && "left the list")) : resultWords(row);
  if (words) return <Badge>{words}</Badge>;
  return row.clock ? <TimeLeft clock={row.clock} /> : <RelativeTime at={row.at} />;
}

function Row({ row, cursor, selection, onOpen }: Omit<ListProps, "rows"> & { row: ListedRow }) {
  const settled = row.gone || row.verdict !== undefined;
  return (
    <li
      data-id={row.id}
      className={clsx(
        "flex border-b border-l-2",
        row.id === cursor ? "border-l-waiting bg-sunken" : "border-l-transparent",
      )}
    >
      {selection && (
        <label className="flex w-8 shrink-0 justify-center pt-3 pl-1">
          <input
            type="checkbox"
            tabIndex={-1}
            aria-label={`Select the review of entry ${row.seq}`}
            className="size-4 accent-ink"
            disabled={settled || row.state !== "open"}
            checked={selection.ids.has(row.id)}
            onChange={() => selection.toggle(row.id)}
          />
        </label>
      )}
      <button
        type="button"
        aria-current={row.id === cursor || undefined}
        onClick={() => onOpen(row.id)}
        className={clsx(
          "flex min-h-19 min-w-0 flex-1 flex-col justify-center gap-0.5 py-1 pr-3 text-left -outline-offset-2!",
          selection ? "pl-1" : "pl-3",
          settled && "text-muted",
        )}
      >
        <span className="flex w-full items-center gap-1.5">
          <span className="shrink-0">
            <KindBadge row={row} />
          </span>
          <span className={clsx("min-w-0", !settled && "font-medium")}>
            <OneLine>{headlineOf(row)}</OneLine>
          </span>
          {row.count > 1 && <span className="ml-auto font-medium text-xs">×{formatCount(row.count)}</span>}
        </span>
        <Prose className="line-clamp-1 w-full whitespace-normal! font-mono text-muted text-xs">{row.gist ?? ""}</Prose>
        <span className="flex w-full items-center justify-between gap-2 text-muted text-xs">
          <span className="min-w-0">
            <Name>{row.agent}</Name>
            {row.peer && (
              <>
                {" "}
                · peer <Name>{row.peer}</Name>
              </>
            )}
            {row.assignee && (
              <>
                {" "}
                · for <Name>{row.assignee}</Name>
              </>
            )}
          </span>
          <span className="shrink-0">
            <Standing row={row} />
          </span>
        </span>
      </button>
    </li>
  );
}

/** When rows come or go above the one under the pointer or the cursor, the list scrolls by as much, so that it stays put. */
function useSteadyScroll(cursor: string | undefined) {
  const box = useRef<HTMLDivElement>(null);
  const last = useRef({
    cursor,
    tops: new Map<string | undefined, number>(),
    hovered: undefined as string | undefined,
  });
  useLayoutEffect(() => {
    const list = box.current?.querySelector("ol");
    if (!box.current || !list) return;
    const items = [...list.querySelectorAll<HTMLElement>("li[data-id]")];
    const tops = new Map(items.map((item) => [item.dataset.id, item.offsetTop]));
    const anchor = last.current.hovered ?? cursor;
    const [was, is] = [last.current.tops.get(anchor), tops.get(anchor)];
    if (was !== undefined && is !== undefined && was !== is) {
      const scrollTop = box.current.scrollTop + is - was;
      list.style.minHeight = `${scrollTop + box.current.clientHeight}px`;
      box.current.scrollTop = scrollTop;
    }
    if (last.current.tops.size === 0) box.current.scrollTop = (tops.get(cursor) ?? 0) - box.current.clientHeight / 2;
    if (cursor !== last.current.cursor) {
      const item = items.find(({ dataset }) => dataset.id === cursor);
      item?.scrollIntoView({ block: "nearest" });
      item?.querySelector("button")?.focus({ preventScroll: true });
    }
    Object.assign(last.current, { cursor, tops });
  });
  const hover = (target?: EventTarget) => {
    last.current.hovered = target instanceof Element ? target.closest("li")?.dataset.id : undefined;
  };
  return { box, hover };
}

export function QueueList({ rows, ...props }: ListProps) {
  const { box, hover } = useSteadyScroll(props.cursor);
  return (
    <div
      ref={box}
      onPointerOver={({ target }) => hover(target)}
      onPointerLeave={() => hover()}
      className="relative overflow-y-auto [overflow-anchor:none] max-lg:max-h-57 lg:h-[calc(100dvh-16.5rem)] lg:min-h-57"
    >
      <ol aria-label="Queue">
        {rows.map((row) => (
          <Row key={row.id} row={row} {...props} />
        ))}
      </ol>
    </div>
  );
}
