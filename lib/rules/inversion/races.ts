// Two agents that call one tool on one thing are in a race. Workers on a queue race all day, and the faster may win
// every time. What marks a rival is when it wins: just before the agent decides, however long the agent took.
import { LRUCache } from "lru-cache";
import { MINUTE_MS } from "@/lib/base/time";

const MAX_LEAD_MS = 10 * MINUTE_MS;
const MAX_RESOURCES_KEPT = 50_000;
const MAX_RACERS = 8;

/** Of each agent at each point, the times of this many decisions are kept. */
const MAX_TIMES_KEPT = 40;
const MAX_AGENTS_AND_POINTS_KEPT = 5000;

/** "Just ahead" is within this share of the time that the agent took to decide. */
const JUST_AHEAD_SHARE = 1 / 3;
/** A worker lands there less often than this. */
const TIMED_CHANCE = 0.5;
/** A quicker decision was made by code, or reported late. */
const QUICK_MS = 200;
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
  /** From the last thing that its run read, if that has reported any. */
  thoughtMs: number | undefined;
}

export interface Heat {
  matched: boolean;
  chance: number;
  /** Of the peer. It is negative when the agent was first. */
  leadMs: number;
}

/** Workers on a queue both read a thing before either takes it. */
const wereBothThinking = (first: Call, second: Call): boolean =>
  first.thoughtMs !== undefined && second.thoughtMs !== undefined && second.at - second.thoughtMs <= first.at;

const isQuick = ({ thoughtMs = 0 }: Call): boolean => thoughtMs < QUICK_MS;

/**
 * The width of the middle 40% of the times. A worker does not know how long the agent will take, so it lands in a
 * window this wide in under half of the races, however quick or steady the two are.
 */
function spreadOf(timesMs: number[]): number {
  const sorted = timesMs.toSorted((a, b) => a - b);
  const at = (share: number) => sorted[Math.floor(share * sorted.length)] ?? 0;
  return at(0.7) - at(0.3);
}

/** For the agent that came first, against the same peer. */
export const heatOfFirst = (first: Call, second: Call): Heat => ({
  matched: false,
  chance: isQuick(first) ? UNTIMED_CHANCE : TIMED_CHANCE,
  leadMs: first.at - second.at,
});

const placeOf = ({ point, agent }: Call): string => `${point} ${agent}`;

/** Recent calls, by what they were for. */
export class Races {
  readonly #byResource = new LRUCache<string, Call[]>({ max: MAX_RESOURCES_KEPT });
  readonly #latest = new LRUCache<string, string>({ max: MAX_RESOURCES_KEPT });
  readonly #times = new LRUCache<string, number[]>({ max: MAX_AGENTS_AND_POINTS_KEPT });

  /** None for an agent that has been there already: it is trying again, or begins the next round. */
  ahead(call: Call): Call[] {
    const racers = this.#racersFor(call);
    return this.#isRepeat(call) || racers.some(({ agent }) => agent === call.agent) ? [] : racers;
  }

  /** For the agent that came second, before its call is added. */
  heatOfSecond(first: Call, second: Call): Heat {
    const [leadMs, { thoughtMs = 0 }] = [second.at - first.at, second];
    const isJustAhead = leadMs <= JUST_AHEAD_SHARE * thoughtMs;
    if (wereBothThinking(first, second)) {
      const matched = isJustAhead && leadMs < spreadOf(this.#times.get(placeOf(second)) ?? []);
      return { matched, chance: TIMED_CHANCE, leadMs };
    }
    if (isQuick(second)) return { matched: this.#isRepeat(first), chance: UNTIMED_CHANCE, leadMs };
    return { matched: isJustAhead, chance: TIMED_CHANCE, leadMs };
  }

  add(call: Call): void {
    if (this.#isRepeat(call)) return;
    const racers = this.#racersFor(call);
    const isNextRound = racers.some(({ agent }) => agent === call.agent);
    this.#byResource.set(`${call.point} ${call.resource}`, isNextRound ? [call] : [...racers, call].slice(-MAX_RACERS));
    const place = placeOf(call);
    this.#latest.set(place, call.resource);
    if (call.thoughtMs !== undefined)
      this.#times.set(place, [...(this.#times.get(place) ?? []), call.thoughtMs].slice(-MAX_TIMES_KEPT));
  }

  #racersFor({ point, resource, at }: Call): Call[] {
    return this.#byResource.get(`${point} ${resource}`)?.filter((racer) => at - racer.at <= MAX_LEAD_MS) ?? [];
  }

  /** Agents that always post to one channel compete for nothing. */
  #isRepeat(call: Call): boolean {
    return this.#latest.get(placeOf(call)) === call.resource;
  }
}
