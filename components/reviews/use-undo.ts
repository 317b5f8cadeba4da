"use client";
import { skipToken, useIsMutating, useQuery, useQueryClient } from "@tanstack/react-query";
import { undoChanges } from "@/app/(dashboard)/reviews/actions";
import { useCommand } from "@/components/live/use-command";

/** The ledger entries of this tab's last action. They are kept among the queries, which outlast a visit to a run. */
const LAST_ACTION = ["last-review-action"];

/** Call what it gives after an action, with its entries. With none, there is nothing to undo. */
export function useRememberAction() {
  const queries = useQueryClient();
  return (...entries: (number | undefined)[]) =>
    void queries.setQueryData(
      LAST_ACTION,
      entries.filter((entry) => entry !== undefined),
    );
}

export function useUndo(onUndone: (ids: string[]) => void) {
  const { data: entries = [] } = useQuery<number[]>({ queryKey: LAST_ACTION, queryFn: skipToken, gcTime: Infinity });
  const { run, value, failure } = useCommand(undoChanges);
  const remember = useRememberAction();
  // While an action is on its way, the last one that is known is the one before it.
  const isBusy = useIsMutating() > 0;
  async function undo() {
    const result = await run({ entries });
    if (result.failure) return;
    remember();
    onUndone(result.value.done);
  }
  const isOffered = entries.length > 0;
  return { undo, isOffered, isBusy, failure, result: isOffered ? undefined : value };
}
