// An answer may repeat what was done in an earlier turn of its conversation.
import type { EarlierDeeds } from "../checks/invariant-circumstances";
import type { Policy } from "../policy/schema";
import type { RunHistory } from "../run/history";
import { type Calls, calls, isRead } from "./calls";
import type { ClaimedDeed } from "./claimed-deeds";
import { BY_PARTICIPLE, canDo } from "./deeds";

export function deedsIn(turns: RunHistory[], policy: Policy): EarlierDeeds {
  const states = turns.map((history) => history.recall(calls));
  const writes = states.flatMap(({ tools }) => [...tools.values()].filter((tool) => !isRead(tool, policy)));
  const effects = [...new Set(writes.filter(({ succeededAt }) => succeededAt > 0).map(({ effect }) => effect))];
  return {
    done: [...new Set(BY_PARTICIPLE.values())].filter((deed) => effects.some((effect) => canDo(effect, deed))),
    reported: [...new Set(states.flatMap(({ reported }) => [...reported]))],
    hasDelegated: states.some(({ hasDelegated }) => hasDelegated),
    hasOffered: states.toSorted((a, b) => a.answeredAt - b.answeredAt).at(-1)?.hasOffered === true,
  };
}

export function wasDoneEarlier({ deed, ownWork }: ClaimedDeed, own: Calls, earlier: EarlierDeeds | undefined): boolean {
  if (!earlier || deed === undefined) return false;
  // After a yes, the answer speaks of what was offered.
  if (earlier.hasOffered && own.opensWithYes) return false;
  const isReported = earlier.reported.includes(deed) && (earlier.hasDelegated || !ownWork);
  return isReported || earlier.done.includes(deed);
}
