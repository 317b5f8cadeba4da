"use client";
import { useState } from "react";
import type { QueueRow } from "@/lib/features/reviews/queries";
import { arrange } from "./arrange";
import type { ListedRow } from "./queue-list";

const isWaiting = ({ state, gone, verdict }: ListedRow): boolean => state === "open" && !gone && verdict === undefined;

/** The rows as this person sees them, their cursor and their selection. */
export function useTriage(fresh: QueueRow[], opened: string | undefined) {
  const [placed, setPlaced] = useState<{ from: QueueRow[]; rows: ListedRow[] }>({ from: fresh, rows: fresh });
  const [cursor, setCursor] = useState(opened);
  const [verdicts, setVerdicts] = useState<ReadonlyMap<string, string>>(new Map());
  const [picked, setPicked] = useState<ReadonlySet<string>>(new Set());
  if (placed.from !== fresh) setPlaced({ from: fresh, rows: arrange(placed.rows, fresh, cursor) });
  if (cursor === undefined && fresh[0]) setCursor(fresh[0].id);

  const rows = placed.rows.map((row) => ({ ...row, verdict: verdicts.get(row.id) }));
  const waiting = rows.filter(isWaiting);
  const selected = waiting.filter(({ id }) => picked.has(id));
  const position = rows.findIndex(({ id }) => id === cursor);
  const goTo = (row: ListedRow | undefined) => row && setCursor(row.id);

  return {
    rows,
    cursor,
    selected,
    open: setCursor,
    move: (by: 1 | -1) => goTo(rows[position + by]),
    goToHold: () => goTo(waiting.find(({ kind }) => kind === "hold")),
    toggle(id: string | undefined) {
      if (id !== undefined)
        setPicked(new Set(picked.has(id) ? [...picked].filter((each) => each !== id) : [...picked, id]));
    },
    toggleAll: () => setPicked(new Set(selected.length > 0 ? [] : waiting.map(({ id }) => id))),
    /** Notes what was decided, and moves on unless the person already has. */
    settle(ids: string[], verdict: string | undefined) {
      setPicked((old) => new Set([...old].filter((id) => !ids.includes(id))));
      if (verdict === undefined) return;
      setVerdicts((old) => new Map([...old, ...ids.map((id) => [id, verdict] as const)]));
      const onward = [...rows.slice(position + 1), ...rows].find((row) => isWaiting(row) && !ids.includes(row.id));
      setCursor((now) => (onward && now !== undefined && ids.includes(now) ? onward.id : now));
    },
    relabel: (id: string, verdict: string) => setVerdicts((old) => new Map([...old, [id, verdict]])),
  };
}
