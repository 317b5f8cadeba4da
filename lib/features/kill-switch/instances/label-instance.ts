import type { AgentCaller } from "@/lib/features/fleet/people/caller";
import type { Store } from "@/lib/ledger/store";
import { idOf } from "./identity";
import type { Labels } from "./labels";
import { labelsOf, markHeard } from "./presence";

/** For an instance that holds no stream. No answer waits for it, and one that fails is made up for by the next. */
export function labelInstance(store: Store, { name }: AgentCaller, instance: string, given: Labels): void {
  const [id, labels] = [idOf(name, instance), JSON.stringify(given)];
  store.writer
    .writeGrouped(`${name}\nacks`, async (tx) => {
      if ((await labelsOf(tx, id)) !== labels) markHeard(tx, id, { labels });
    })
    .catch(() => {});
}
