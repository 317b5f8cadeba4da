// The one way to take up a hold. An approval is for one step, and the clients of adapters cannot send a step again:
// each attempt has a new id. So a held step is remembered by what it asks, and sent in place of the next that asks it.
import { Refusal } from "./refusal";

/** Attempts that begin together are each held as a step of their own. */
const MAX_HELD_ALIKE = 64;

/** What makes a step the same step, apart from what it asks. */
export interface HeldStep {
  run: string;
  id: string;
  provider?: string;
  model?: string;
  /** It does not merely wait behind another's review. People often approve late, so it is taken up from a later run too. */
  isUnderReview?: boolean;
}

/** The core's memos, or the memory of an adapter that runs apart. */
export interface HeldSteps {
  get(key: string): Promise<HeldStep[] | undefined>;
  /** No other change may come between its reading and its writing. */
  revise(keys: string[], change: (steps?: HeldStep[]) => HeldStep[]): Promise<void>;
}

export type OnHold = (held: Pick<HeldStep, "id" | "isUnderReview">) => Promise<void>;
/** Sends the step and waits for any hold. It resolves with the id that passed, or throws a `Refusal`. */
type Send = (step: HeldStep, onHold: OnHold) => Promise<string>;

const isHalt = (error: unknown): error is Refusal => error instanceof Refusal && error.outcome === "halt";

/** The step would get the same answer for ever. */
const isFinal = (error: unknown): boolean =>
  isHalt(error)
    ? error.code !== "kill_switch" && error.code !== "supervisor_unreachable"
    : error instanceof Refusal && error.outcome === "deny";

async function attempt(store: HeldSteps, key: string, step: HeldStep, send: Send, wasHeld: boolean) {
  let listedId = wasHeld ? step.id : undefined;
  /** False if the step is no longer listed. */
  const replace = async (change: (listed: HeldStep | undefined) => HeldStep | undefined) => {
    let listed: HeldStep | undefined;
    await store.revise([key], (steps = []) => {
      listed = steps.find(({ run, id }) => run === step.run && id === listedId);
      return [...steps.filter((other) => other !== listed), change(listed) ?? []].flat().slice(-MAX_HELD_ALIKE);
    });
    return listed !== undefined;
  };
  const onHold: OnHold = async (held) => {
    await replace((listed) => (listed || held.id !== listedId ? { ...step, ...held } : undefined));
    listedId = held.id;
  };
  const forget = async () => listedId === undefined || replace(() => undefined);
  try {
    const id = await send(step, onHold);
    return (await forget()) ? { ...step, id } : undefined;
  } catch (error) {
    if (isFinal(error)) await forget();
    throw error;
  }
}

/**
 * Sends the step that is held under `key`, or else `fresh`, and resolves with the one that passed. An approval is for
 * one use: of several attempts that waited on it, all but one get undefined.
 */
export async function takeUpOrSend(store: HeldSteps, key: string, fresh: HeldStep, send: Send) {
  const held = (await store.get(key))?.findLast(({ run, isUnderReview }) => isUnderReview || run === fresh.run);
  try {
    if (held) return await attempt(store, key, held, send, true);
  } catch (error) {
    // The halt of an earlier run must not bar the same call from every later one.
    if (!isHalt(error) || held?.run === fresh.run) throw error;
  }
  return attempt(store, key, fresh, send, false);
}
