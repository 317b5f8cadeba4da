"use client";
import { skipToken, useIsMutating, useQuery, useQueryClient } from "@tanstack/react-query";
import { useState } from "react";
import { undoChanges } from "@/app/(dashboard)/reviews/actions";
import { useCommand } from "@/components/live/use-command";
import type { Result } from "@/lib/base/result";

interface LastAction {
  /** Counts this tab's actions. */
  number: number;
  /** Its entries in the ledger. With none, there is nothing to undo. */
  entries: number[];
}

/** It is kept among the queries, which outlast a visit to a run. */
const LAST_ACTION = ["last-review-action"];
const NO_ACTION: LastAction = { number: 0, entries: [] };

function useLastAction() {
  const queries = useQueryClient();
  const read = () => queries.getQueryData<LastAction>(LAST_ACTION) ?? NO_ACTION;
  /** A late answer never replaces a newer action. */
  function write(action: LastAction) {
    if (action.number >= read().number) queries.setQueryData(LAST_ACTION, action);
  }
  return { read, write };
}

/**
 * Send an action through what this gives, with a way to find the entries that an undo would reverse. The action before
 * is forgotten at once, or it would be undone in place of one whose answer was lost.
 */
export function useUndoable() {
  const { read, write } = useLastAction();
  return async <Value>(sent: Promise<Result<Value>>, entriesOf: (value: Value) => (number | undefined)[]) => {
    const number = read().number + 1;
    write({ number, entries: [] });
    const result = await sent;
    if (!result.failure) write({ number, entries: entriesOf(result.value).filter((entry) => entry !== undefined) });
    return result;
  };
}

export function useUndo(onUndone: (ids: string[]) => void) {
  const { data: { number, entries } = NO_ACTION } = useQuery<LastAction>({
    queryKey: LAST_ACTION,
    queryFn: skipToken,
    gcTime: Infinity,
  });
  const { run, value, failure } = useCommand(undoChanges);
  const { write } = useLastAction();
  const [triedNumber, setTriedNumber] = useState<number>();
  const isBusy = useIsMutating() > 0;
  async function undo() {
    setTriedNumber(number);
    const result = await run({ entries });
    if (result.failure) return;
    write({ number, entries: [] });
    onUndone(result.value.done);
  }
  // How an undo went is shown only until the next action.
  const outcome = triedNumber === number ? { failure, result: value } : {};
  return { undo, isOffered: entries.length > 0, isBusy, ...outcome };
}
