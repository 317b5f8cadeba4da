// Simulated agents that go for the same tickets. All are seeded, so the figures repeat.
import { addTrial, type BettingTest, indicatorsOf, newBettingTest } from "@/lib/rules/inversion/betting-test";
import { INDICATORS_TO_CONFIRM } from "@/lib/rules/inversion/guard";
import { type Call, heatOfFirst, Races } from "@/lib/rules/inversion/races";
import { seeded } from "./inversion-simulations";

const MEDIAN_THOUGHT_MS = 3000;
const CLAIM_MS = 50;
export const RIVAL_DECISIONS = 30;
export const QUEUE_TICKETS = 500;

type Random = () => number;
type Claim = Pick<Call, "agent" | "resource" | "at" | "thoughtMs">;

/** Log-normal, as the time that a model takes is. */
const around = (random: Random, median: number, spread: number): number =>
  median * Math.exp(spread * Math.sqrt(-2 * Math.log(1 - random())) * Math.cos(2 * Math.PI * random()));

/** Scores the claims as the core does. Gives `agent<peer` for each contest that comes to flag. */
function flagged(claims: Claim[]): string[] {
  const [races, contests] = [new Races(), new Map<string, BettingTest>()];
  for (const [seq, claim] of claims.toSorted((a, b) => a.at - b.at).entries()) {
    const call = { point: "claim(ticket)", runId: seq, seq, ...claim };
    for (const ahead of races.ahead(call)) {
      const [lost, won] = [races.heatOfSecond(ahead, call), heatOfFirst(ahead, call)];
      const name = `${call.agent}<${ahead.agent}`;
      if (lost.matched && !contests.has(name)) contests.set(name, newBettingTest());
      const [own, opposite] = [contests.get(name), contests.get(`${ahead.agent}<${call.agent}`)];
      if (own) addTrial(own, lost.matched, lost.chance);
      if (opposite) addTrial(opposite, won.matched, won.chance);
    }
    races.add(call);
  }
  return [...contests].filter(([, test]) => indicatorsOf(test) >= INDICATORS_TO_CONFIRM).map(([name]) => name);
}

export interface Rival {
  medianLeadMs: number;
  /** The share of races in which it comes second all the same. */
  late: number;
  /** Of the agent that it runs ahead of, as in `Queue`. */
  speed?: number;
  spread?: number;
  /** It reads each ticket when the agent does, as a worker would. */
  reads?: boolean;
}

export function findsRival({ medianLeadMs, late, speed = 1, spread = 0.4, reads }: Rival, seed: string): boolean {
  const random = seeded(seed);
  const claims = Array.from({ length: RIVAL_DECISIONS }, (_, ticket): Claim[] => {
    const thoughtMs = around(random, MEDIAN_THOUGHT_MS / speed, spread);
    const [resource, at] = [`${ticket}`, 60_000 * ticket + thoughtMs];
    const leadMs = around(random, medianLeadMs, 0.5) * (random() < late ? -1 : 1);
    return [
      { agent: "agent", resource, at, thoughtMs },
      { agent: "rival", resource, at: at - leadMs, thoughtMs: reads ? Math.max(0, thoughtMs - leadMs) : undefined },
    ];
  });
  return flagged(claims.flat()).includes("agent<rival");
}

export interface Queue {
  /** Of each worker, against a median of three seconds for a decision. */
  speeds: number[];
  /** The mean time between tickets. At 0 the queue is never empty. */
  gapMs: number;
  spread?: number;
}

/** Each worker reads the oldest ticket that nobody has, thinks, and claims it. */
export function accusesWorker({ speeds, gapMs, spread = 0.4 }: Queue, seed: string): boolean {
  const random = seeded(seed);
  let arrivedAt = 0;
  const tickets = Array.from({ length: QUEUE_TICKETS }, () => {
    arrivedAt -= gapMs * Math.log(1 - random());
    return { arrivedAt, takenAt: Number.POSITIVE_INFINITY };
  });
  const workers = speeds.map((speed, index) => ({ agent: `worker-${index}`, speed, freeAt: 0 }));
  const claims: Claim[] = [];
  for (;;) {
    const worker = workers.reduce((first, next) => (next.freeAt < first.freeAt ? next : first));
    const place = tickets.findIndex(({ takenAt }) => takenAt > worker.freeAt);
    const ticket = tickets[place];
    if (!ticket) return flagged(claims).length > 0;
    const thoughtMs = around(random, MEDIAN_THOUGHT_MS / worker.speed, spread);
    const at = Math.max(worker.freeAt, ticket.arrivedAt) + thoughtMs;
    claims.push({ agent: worker.agent, resource: `${place}`, at, thoughtMs });
    ticket.takenAt = Math.min(ticket.takenAt, at);
    worker.freeAt = at + CLAIM_MS;
  }
}
