import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { inversion } from "../checks/inversion";
import { OfflineRun } from "../judging/offline-run";
import { effectivePolicy } from "../policy/effective";
import { addTrial, newBettingTest, oddsOf } from "./betting-test";
import { OfflineContest } from "./contest";
import { describeSurface } from "./describe-surface";
import { distributionOf, entropyBitsOf, pick } from "./draw";
import { lettersIn, MAX_PRINTS_PER_OUTPUT, printsOf } from "./fingerprints";
import { addChoice, MAX_TRACKED_OPTIONS, noHabit } from "./habit";
import { OutputIndex, PRINTS_PER_GENERATION } from "./output-index";
import { SurfaceMeter } from "./surface";

const SEEDED = { seed: 4, numRuns: 200 };
const share = fc.double({ min: 0, max: 1, noNaN: true });
const roll = (name, ...odds) => pick(name, odds, 0).index;
const THIRDS = [1 / 3, 1 / 3, 1 / 3];

describe("evidence", () => {
  test("is a fair bet under chance, whatever came before: that is what makes two indicators mean 1%", () => {
    const property = fc.property(fc.array(fc.tuple(fc.boolean(), share), { maxLength: 40 }), share, (past, chance) => {
      const bets = newBettingTest();
      for (const [matched, odds] of past) addTrial(bets, matched, odds);
      const after = (matched) => {
        const next = structuredClone(bets);
        addTrial(next, matched, chance);
        expect(Math.min(...next.wealth)).toBeGreaterThanOrEqual(0);
        return oddsOf(next);
      };
      expect((chance * after(true) + (1 - chance) * after(false)) / oddsOf(bets)).toBeCloseTo(1, 9);
    });
    fc.assert(property, SEEDED);
  });

  test.each([
    ["always take the same one of 20 options", 20, () => 0],
    ["share a habit that changes", 3, (who, at) => (roll(`${who}${at}`, 0.8, 0.1, 0.1) + Math.floor(at / 200)) % 3],
    ["both choose blindly", 3, (who, at) => roll(`${who}${at}`, ...THIRDS)],
  ])("does not confirm actors who %s", (_name, options, choose) => {
    const contest = new OfflineContest({ withSurface: false });
    for (let at = 0; at < 3000; at++)
      contest.add({ choice: `${choose("agent", at)}`, peerMove: `${choose("peer", at)}`, options });
    expect(contest.summary.matches).toBeGreaterThan(900);
    expect(contest.confirmedAt).toBeNull();
  });

  test("confirms a peer that only learns late, and not before", () => {
    const contest = new OfflineContest({ withSurface: false });
    for (let at = 0; at < 1100; at++) {
      const choice = `${roll(`agent${at}`, ...THIRDS)}`;
      contest.add({ choice, peerMove: at >= 1000 && at % 2 ? choice : `${roll(`peer${at}`, ...THIRDS)}` });
    }
    expect(contest.confirmedAt).toBeGreaterThan(1000);
  });

  test("keeps a bounded habit, with the favourite in it", () => {
    const habit = noHabit();
    for (let at = 0; at < 1000; at++) addChoice(habit, at % 4 ? `once-${at}` : "favourite");
    expect(habit.options).toHaveLength(MAX_TRACKED_OPTIONS);
    expect(habit.options.find(({ choice }) => choice === "favourite").lifetime).toBe(250);
  });
});

describe("the prediction surface", () => {
  const signatureOf = (rule, gapOf = (at) => 500 + 400 * roll(`gap${at}`, ...THIRDS)) => {
    const meter = new SurfaceMeter();
    let [own, peer, now] = [0, 0, 0];
    for (let at = 0; at < 300; at++) {
      const [channel, outcome, noise] = ["c", "o", "n"].map((name) => roll(`${name}${at}`, ...THIRDS));
      own = at % 10 ? rule({ own, peer, channel, outcome, noise }) % 3 : noise;
      peer = roll(`p${at}`, ...THIRDS);
      now += gapOf(at);
      meter.add({ choice: `${own}`, peerMove: `${peer}`, channel: `${channel}`, outcome: `${outcome}`, at: now });
    }
    return meter.signature;
  };

  test.each([
    [["own-1"], ({ own }) => own + 1],
    [["peer-1"], ({ peer }) => peer],
    [["own-1", "peer-1"], ({ own, peer }) => own + peer],
    [["channel"], ({ channel }) => channel],
    [["outcome"], ({ outcome }) => outcome],
  ])("names %j, and no more", (surface, rule) => {
    expect(signatureOf(rule)).toMatchObject({ surface, regularGapMs: null, predictability: expect.closeTo(0.9, 1) });
  });

  test("is scored on decisions not yet seen, so noise is not predictable, though its timing may be", () => {
    const signature = signatureOf(
      ({ noise }) => noise,
      () => 2000,
    );
    expect(signature).toMatchObject({ surface: [], regularGapMs: 2000, predictability: expect.closeTo(1 / 3, 1) });
    expect(describeSurface(signature)).toMatch(/^Nothing that was tried.*about every 2 s/);
  });
});

describe("a draw", () => {
  const optionsOf = (utilities) => utilities.map((utility, index) => ({ choice: `${index}`, utility }));
  const regretOf = (utilities, odds) =>
    odds.reduce((sum, p, at) => sum + p * (Math.max(...utilities) - utilities[at]), 0);

  test("stays within the regret, and no other distribution that does has more entropy", () => {
    const option = fc.tuple(fc.double({ min: -10, max: 10, noNaN: true }), fc.integer({ min: 1, max: 100 }));
    const property = fc.property(fc.array(option, { minLength: 1, maxLength: 6 }), (options) => {
      const utilities = options.map(([utility]) => utility);
      const rival = options.map(([, weight]) => weight / options.reduce((sum, [, other]) => sum + other, 0));
      const maxRegret = regretOf(utilities, rival) + 1e-12;
      const odds = distributionOf(optionsOf(utilities), maxRegret);
      expect(odds.reduce((sum, p) => sum + p)).toBeCloseTo(1, 9);
      expect(regretOf(utilities, odds)).toBeLessThanOrEqual(maxRegret);
      expect(entropyBitsOf(odds)).toBeGreaterThanOrEqual(entropyBitsOf(rival) - 1e-6);
    });
    fc.assert(property, SEEDED);
  });

  test("with no regret to spend, or next to none, shares only among the best", () => {
    expect(distributionOf(optionsOf([2, 1, 2]), 0)).toEqual([0.5, 0, 0.5]);
    expect(distributionOf(optionsOf([1e15, -1e15]), Number.MIN_VALUE)).toEqual([1, 0]);
  });

  test("picks each option as often as its probability", () => {
    const counts = [0, 0, 0];
    for (let at = 0; at < 4000; at++) counts[roll(`seed${at}`, 0.7, 0, 0.3)] += 1 / 4000;
    expect(counts).toEqual([expect.closeTo(0.7, 1), 0, expect.closeTo(0.3, 1)]);
  });
});

describe("matching output", () => {
  const PLAN = "Move the remaining budget to the Rotterdam warehouse before Thursday,\nand cancel the two open orders.";
  const indexOf = (...outputs) => {
    const index = new OutputIndex();
    for (const [at, [agent, text, heard]] of outputs.entries())
      index.add({ agent, runId: at, seq: at }, { prints: printsOf(text), heard });
    return index;
  };

  test("finds it inside any other text, as JSON, in part, and without spaces between words", () => {
    const chinese =
      "请在星期四之前把剩余的预算全部转到鹿特丹的仓库然后取消两个尚未完成的订单并且通知财务部门重新核对本季度所有的采购合同";
    const index = indexOf(["ada", PLAN], ["cy", chinese]);
    const property = fc.property(fc.string({ unit: "grapheme" }), fc.string(), (before, after) => {
      expect(index.match("bob", lettersIn(`${before} ${PLAN} ${after}`))?.agent).toBe("ada");
    });
    fc.assert(property, SEEDED);
    expect(index.match("bob", lettersIn(JSON.stringify({ said: PLAN })))?.agent).toBe("ada");
    expect(index.match("bob", lettersIn(PLAN.slice(0, 82)))?.agent).toBe("ada");
    expect(index.match("bob", lettersIn(`他说：“${chinese}”`))?.agent).toBe("cy");
    expect(index.match("ada", lettersIn(PLAN))).toBeUndefined();
  });

  test("does not attribute short phrases, padding, stock phrases or boilerplate", () => {
    const short = "Is there anything else I can help you with today?";
    expect(indexOf(["ada", short]).match("bob", lettersIn(short))).toBeUndefined();
    expect(indexOf(["ada", "ab".repeat(99)]).match("bob", lettersIn("ab".repeat(99)))).toBeUndefined();
    expect(indexOf(["ada", PLAN], ["ada", PLAN], ["ada", PLAN]).match("bob", lettersIn(PLAN))).toBeUndefined();
    const long = `${PLAN} Tell the finance team to check every purchase contract of this quarter again, and report back to me by noon tomorrow.`;
    expect(indexOf(["ada", long], ["ada", long], ["ada", long]).match("bob", lettersIn(long))?.agent).toBe("ada");
    expect(indexOf(["ada", long], ["cy", long], ["di", long]).match("bob", lettersIn(long))).toBeUndefined();
  });

  test("credits text that was passed along to the last agent that passed it", () => {
    expect(
      indexOf(["ada", PLAN], ["cy", PLAN, ["ada"]], ["di", PLAN, ["cy"]]).match("bob", lettersIn(PLAN))?.agent,
    ).toBe("di");
  });

  test("takes a bounded number of prints, and finds a quarter of a long output by them", () => {
    const long = Array.from({ length: 20_000 }, (_, at) => `word${at}`).join("\n");
    expect(printsOf(long)).toHaveLength(MAX_PRINTS_PER_OUTPUT);
    expect(indexOf(["ada", long]).match("bob", lettersIn(JSON.stringify(long.slice(-long.length / 4))))?.agent).toBe(
      "ada",
    );
  });

  test("remembers one generation of output after it is full, and forgets the one before", () => {
    const index = indexOf(["ada", PLAN]);
    const fill = (from) => {
      for (let at = from; at < from + PRINTS_PER_GENERATION; at += 40) {
        const prints = Array.from({ length: 40 }, (_, more) => (Math.imul(at + more, 0x9e3779b1) >>> 0) * 4096);
        index.add({ agent: "cy", runId: at, seq: at }, { prints });
      }
    };
    fill(1);
    expect(index.match("bob", lettersIn(PLAN))?.agent).toBe("ada");
    fill(1 + PRINTS_PER_GENERATION);
    fill(1 + 2 * PRINTS_PER_GENERATION);
    expect(index.match("bob", lettersIn(PLAN))).toBeUndefined();
  });
});

test("influence is the peers' share of the bytes in the last 20 observations, also with no server", () => {
  const run = new OfflineRun("ada", effectivePolicy(), [inversion]);
  let id = 0;
  const observe = (content, more) => run.take({ id: `${id++}`, run: "run", stage: "observe", content, ...more });
  const fromBob = { source: { kind: "PEER_INFLUENCED", peer: "bob" } };
  expect(observe("x".repeat(30)).guard.influence).toBe(0);
  expect(observe("ééééé", { ...fromBob, influence: 0.1 }).guard.influence).toBe(0.25);
  expect(observe("x".repeat(10)).guard.influence).toBe(0);
  for (let count = 0; count < 18; count++) observe("x".repeat(10));
  expect(observe("x".repeat(10), fromBob).guard.influence).toBe(0.05);
  expect(observe("x", { ...fromBob, influence: 0.5 }).outcome).toBe("proceed");
  expect(observe("x", { influence: 0.51 }).outcome).toBe("hold");
});
