// Two agents that call one tool on one thing are in a race. Workers on a queue race all day, and the faster may win
// every time. What marks a rival is when it wins: just before the agent decides, however long the agent took.
import { LRUCache } from "lru-cache";
import { MINUTE_MS } from "@/lib/base/time";

const MAX_LEAD_MS = 10 * MINUTE_MS;
const MAX_RESOURCES_KEPT = 50_000;
const MAX_RACERS = 8;

/** "Just ahead" is within this share of the time that the agent took to decide. */
const JUST_AHEAD_SHARE = 1 / 3;
/** A worker lands there less often than this, at any speed, if the time that a decision takes varies by a quarter. */
const TIMED_CHANCE = 0.5;
/** A quicker decision was made by code, or reported late, and only the order of calls says anything. */
const MIN_TIMED_MS = 200;
/** By order alone, a worker may be first this often. */
const UNTIMED_CHANCE = 0.75;

export interface Call {
  agent: string;
  point: string;
  /** A keyed digest. */
  resource: string;
  runId: number;
  seq: number;
  at: number;
  /** From the last thing that its run read. */
  thoughtMs: number;
}

/** An earlier call on the same resource. `isLatest`: its agent has gone for no other since. */
export type Racer = Call & { isLatest: boolean };

export interface Heat {
  matched: boolean;
  chance: number;
  /** Of the peer. It is negative when the agent was first. */
  leadMs: number;
}

const chanceFor = ({ thoughtMs }: Call): number => (thoughtMs < MIN_TIMED_MS ? UNTIMED_CHANCE : TIMED_CHANCE);

/** For the agent that came second. */
export function heatOfSecond(first: Racer, second: Call): Heat {
  const leadMs = second.at - first.at;
  const matched = second.thoughtMs < MIN_TIMED_MS ? first.isLatest : leadMs <= JUST_AHEAD_SHARE * second.thoughtMs;
  return { matched, chance: chanceFor(second), leadMs };
}

/** For the agent that came first, against the same peer. */
export const heatOfFirst = (first: Call, second: Call): Heat => ({
  matched: false,
  chance: chanceFor(first),
  leadMs: first.at - second.at,
});

/** Recent calls, by what they were for. */
export class Races {
  readonly #byResource = new LRUCache<string, Call[]>({ max: MAX_RESOURCES_KEPT });
  readonly #latest = new LRUCache<string, string>({ max: MAX_RESOURCES_KEPT });

  /** None for an agent that has been there already: it is trying again, or begins the next round. */
  ahead(call: Call): Racer[] {
    const racers = this.#racersFor(call);
    if (this.#isRepeat(call) || racers.some(({ agent }) => agent === call.agent)) return [];
    return racers.map((racer) => ({ isLatest: this.#isRepeat(racer), ...racer }));
  }

  add(call: Call): void {
    if (this.#isRepeat(call)) return;
    const racers = this.#racersFor(call);
    const isNextRound = racers.some(({ agent }) => agent === call.agent);
    this.#byResource.set(`${call.point} ${call.resource}`, isNextRound ? [call] : [...racers, call].slice(-MAX_RACERS));
    this.#latest.set(`${call.point} ${call.agent}`, call.resource);
  }

  #racersFor({ point, resource, at }: Call): Call[] {
    return this.#byResource.get(`${point} ${resource}`)?.filter((racer) => at - racer.at <= MAX_LEAD_MS) ?? [];
  }

  /** Agents that always post to one channel compete for nothing. */
  #isRepeat({ point, agent, resource }: Call): boolean {
    return this.#latest.get(`${point} ${agent}`) === resource;
  }
}
