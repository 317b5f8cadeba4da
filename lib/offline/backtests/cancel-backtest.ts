import type { Actor } from "@/lib/ledger/leaf";
import type { Store } from "@/lib/ledger/store";
import type { BacktestView } from "@/lib/offline/answers";
import { readBacktest } from "./queries";

/** Whichever core runs it ends the worker when it next reports progress. One that has ended stays as it is. */
export function cancelBacktest(store: Store, actor: Actor, id: string): Promise<BacktestView> {
  return store.writer.write(async (tx) => {
    const backtest = await readBacktest(tx.db, id, tx.now);
    if (backtest.state !== "running") return backtest;
    tx.append({ kind: "backtest.cancelled", actor, agent: backtest.agent, facts: { backtest: id, tag: backtest.tag } });
    await tx.db.backtest.update({ where: { id }, data: { state: "cancelled" } });
    return { ...backtest, state: "cancelled" };
  });
}
