"use client";
import { useEffect, useState } from "react";
import { useSource } from "@/components/live/use-live";
import { useUrlParams } from "@/components/ui/use-url-params";
import type { QueueRow, ReviewResult } from "@/lib/features/reviews/queries";
import { arrange } from "./arrange";
import type { ListedRow } from "./queue-list";

const isWaiting = ({ state, gone, verdict }: ListedRow): boolean => state === "open" && !gone && verdict === undefined;

/** It starts at the address's `item`, and is written there as a link is followed, so that Back returns to it. */
function useCursor() {
  const { params, hrefWith } = useUrlParams();
  const opened = params.get("item") ?? undefined;
  const [[cursor, openedBefore], setState] = useState([opened, opened]);
  if (opened !== openedBefore) setState([opened, opened]);
  const href = hrefWith({ after: params.get("after"), item: cursor ?? null });
  useEffect(() => {
    // Not at every move: a change of address would cancel a page that is loading, and browsers limit their rate.
    const keep = ({ target }: Event) => {
      if (target instanceof Element && target.closest("a")) history.replaceState(null, "", href);
    };
    addEventListener("click", keep, { capture: true });
    return () => removeEventListener("click", keep, { capture: true });
  }, [href]);
  const setCursor = (next: string | ((now: string | undefined) => string | undefined)) =>
    setState(([now, before]) => [typeof next === "string" ? next : next(now), before]);
  return [cursor, setCursor] as const;
}

/** Rows stay on screen after they have left the queue. What this person decided shows until the server has its say. */
function useRows(fresh: QueueRow[], cursor: string | undefined) {
  const [rows, setRows] = useState<ListedRow[]>(fresh);
  const goneIds = rows.filter(({ gone }) => gone).map(({ id }) => id);
  const results = useSource("review-results", goneIds.length > 0 ? { ids: goneIds.join(",") } : null).data;
  const [seen, setSeen] = useState<{ fresh: QueueRow[]; results?: ReviewResult[] }>({ fresh });
  if (seen.fresh !== fresh || seen.results !== results) {
    const updated = (row: ListedRow): ListedRow => {
      const result = row.gone && results?.find(({ id }) => id === row.id);
      if (result) return { ...row, ...result, label: result.label, verdict: undefined };
      // A ballot stays open after one vote.
      return row.ballot ? { ...row, verdict: rows.find(({ id }) => id === row.id)?.verdict } : row;
    };
    setSeen({ fresh, results });
    setRows((seen.fresh === fresh ? rows : arrange(rows, fresh, cursor)).map(updated));
  }
  const setVerdict = (ids: string[], verdict: string | undefined) =>
    setRows((old) => old.map((row) => (ids.includes(row.id) ? { ...row, verdict } : row)));
  return [rows, setVerdict] as const;
}

/** The rows as this person sees them, their cursor and their selection. */
export function useTriage(fresh: QueueRow[]) {
  const [cursor, setCursor] = useCursor();
  const [rows, setVerdict] = useRows(fresh, cursor);
  const [picked, setPicked] = useState<ReadonlySet<string>>(new Set());
  if (cursor === undefined && fresh[0]) setCursor(fresh[0].id);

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
      setVerdict(ids, verdict);
      const onward = [...rows.slice(position + 1), ...rows].find((row) => isWaiting(row) && !ids.includes(row.id));
      setCursor((now) => (onward && now !== undefined && ids.includes(now) ? onward.id : now));
    },
    /** Goes back to what was undone. */
    unsettle(ids: string[]) {
      setVerdict(ids, undefined);
      if (ids[0]) setCursor(ids[0]);
    },
  };
}
