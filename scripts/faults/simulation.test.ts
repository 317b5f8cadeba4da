// Seeded moves against two real cores on one store. CHECKSIX_SEED=N replays one seed.
import { expect, test } from "vitest";
import { verifyStore } from "@/lib/ledger/verify-store";
import { DIALECTS, testServer } from "@/lib/testing/server";
import { LONG, QUIET, seeded } from "./support";

const SEEDS = process.env.CHECKSIX_SEED
  ? [Number(process.env.CHECKSIX_SEED)]
  : Array.from({ length: LONG ? 8 : 1 }, (_, index) => index + 1);
const MOVES = LONG || process.env.CHECKSIX_SEED ? 300 : 80;
const [BUDGET_TOKENS, RATE] = [100, 4];
const POLICY = {
  budget: { tokens: BUDGET_TOKENS },
  checks: { loop: "off", budget: "deny" },
  tools: {
    look: {},
    ping: { ratePerMinute: RATE },
    pay: { approval: "person" },
    purge: { approval: { voters: ["v1", "v2"] } },
  },
};
const isPermit = ({ stage = "decide", outcome }) => stage === "decide" && (outcome === "proceed" || outcome === "flag");

async function simulate(dialect, seed) {
  const random = seeded(seed);
  const pick = (items) => items[Math.floor(random() * items.length)];
  const first = await testServer({ dialect, env: QUIET });
  const cores = [first, await testServer({ store: first.store, env: QUIET })];
  const admin = () => pick(cores).admin;
  const agents = [await admin().addAgent("a1", POLICY, ["team"]), await admin().addAgent("a2", POLICY)];
  const voters = [await admin().addAgent("v1"), await admin().addAgent("v2")];
  const [sent, answered, held, halts] = [[], [], [], []];

  async function send(report) {
    const answer = await report.agent.at(pick(cores).url).step(report.step);
    answered.push({ ...answer, ...report });
    return answer;
  }
  function newDecision() {
    const step = {
      id: `s${sent.length}`,
      run: `r${Math.floor(sent.length / 12) + pick([0, 1])}`,
      stage: "decide",
      args: {},
    };
    const report = {
      agent: pick(agents),
      step: { ...step, tool: pick(["look", "look", "ping", "pay", "purge"]), estimate: { tokens: pick([10, 30, 60]) } },
    };
    sent.push(report);
    return report;
  }
  async function decide() {
    const report = newDecision();
    const answer = await send(report);
    if (answer.outcome === "hold") held.push({ ...report, review: answer.review });
    return answer.outcome;
  }
  const resend = async (report) =>
    (await Promise.all([send(report), send(report), send(report)])).map(({ outcome }) => outcome).join();

  // Each move ends before the next begins, and what races inside one cannot change its result. So a seed replays.
  const moves = {
    decide,
    decideAgain: decide,
    decideOnceMore: decide,
    async race() {
      const { agent, step } = newDecision();
      const racing = Array.from({ length: 6 }, (_, index) => ({
        agent,
        step: { ...step, id: `${step.id}-${index}`, run: `race-${step.id}`, tool: "look" },
      }));
      sent.pop();
      sent.push({ agent, step: { id: step.id, run: `race-${step.id}`, stage: "observe", content: "A race." } });
      return (await Promise.all(racing.map(send))).filter(isPermit).length;
    },
    retry: () => sent.length > 0 && resend(pick(sent)),
    async act() {
      const { agent, step } = pick(sent) ?? newDecision();
      return (
        await send({ agent, step: { id: `act-${step.id}`, run: step.run, stage: "act", decision: step.id, ok: true } })
      ).outcome;
    },
    async review() {
      const hold = held.shift();
      if (!hold) return "none";
      const verdict = pick(["approve", "approve", "reject"]);
      await admin().request("POST", `/v1/reviews/${hold.review}/decision`, { decision: verdict });
      for (const voter of voters)
        await voter.at(pick(cores).url).request("POST", `/v1/reviews/${hold.review}/votes`, { vote: verdict });
      return resend(hold);
    },
    async flip() {
      if (halts.length > 0)
        return admin()
          .release(halts.pop().id)
          .then(() => "released");
      if (random() < 0.5) return "left alone";
      return halts.push(
        await admin().halt(pick([{ kind: "fleet" }, { kind: "tag", tag: "team" }, { kind: "agent", agent: "a2" }])),
      );
    },
    async rarely() {
      const choice = pick(["drill", "restart", "nothing", "nothing"]);
      if (choice === "restart") {
        await cores[1].stop();
        cores[1] = await testServer({ store: first.store, env: QUIET });
      } else if (choice === "drill" && halts.length === 0) {
        const { id } = await first.admin.ok("POST", "/v1/drills", { scope: { kind: "fleet" }, deadlineMs: 100 });
        // It races the drill's end, so it is of a run of its own, and stays out of the trace.
        await send({
          agent: agents[0],
          step: { id: "during", run: `drill-${id}`, stage: "decide", tool: "look", args: {} },
        });
        await expect.poll(async () => (await first.admin.ok("GET", `/v1/drills/${id}`)).state).not.toBe("running");
      }
      return choice;
    },
  };

  const trace = [];
  for (let count = 0; count < MOVES; count++) {
    const name = pick(Object.keys(moves));
    trace.push(`${name} ${await moves[name]()}`);
  }
  await verifyStore(first.core.db);
  return { trace, answered, leaves: (await first.entries()).map(({ leaf }) => leaf) };
}

function assertPromises({ answered, leaves }) {
  const inForce = new Map();
  const [approved, reserved, pings, recorded] = [new Set(), new Map(), new Map(), new Map()];
  const covers = (scope, agent) =>
    scope.kind === "fleet" || scope.agent === agent || (scope.tag === "team" && agent === "a1");
  for (const leaf of leaves) {
    const { kind, facts, agent, run, step, tool, at } = leaf;
    if (kind === "halt.started") inForce.set(facts.id, facts.scope);
    if (kind === "halt.released") inForce.delete(facts.id);
    if (kind.startsWith("review.") && facts?.state === "approved") approved.add(facts.id);
    if (kind !== "step") continue;
    const earlier = recorded.get(`${agent} ${run} ${step}`);
    if (earlier) expect(earlier.outcome, "4: only a held step is recorded again").toBe("hold");
    recorded.set(`${agent} ${run} ${step}`, leaf);
    if (!isPermit(leaf)) continue;
    expect(
      [...inForce.values()].filter((scope) => covers(scope, agent)),
      "1: no permit under a halt",
    ).toEqual([]);
    reserved.set(leaf.runId, (reserved.get(leaf.runId) ?? 0) + (facts.estimate?.tokens ?? 0));
    expect(reserved.get(leaf.runId), "3: budget").toBeLessThanOrEqual(BUDGET_TOKENS);
    if (tool === "pay" || tool === "purge")
      expect(approved.delete(facts.review), "3: one permit for one approval").toBe(true);
    if (tool === "ping") pings.set(agent, [...(pings.get(agent) ?? []).filter((time) => at - time < 59_000), at]);
    expect(pings.get(agent)?.length ?? 0, "3: rate limit").toBeLessThanOrEqual(RATE);
  }
  for (const answer of answered) {
    const leaf = leaves[answer.seq - 1];
    expect([leaf.agent, leaf.run, leaf.step], "2: what was answered is there").toEqual([
      answer.agent.name,
      answer.step.run,
      answer.step.id,
    ]);
    if (isPermit({ ...answer, stage: answer.step.stage }))
      expect(isPermit(leaf), "5: no permit without its record").toBe(true);
  }
}

test.each(DIALECTS.flatMap((dialect) => SEEDS.map((seed) => [dialect, seed])))(
  "on %s, seed %d keeps the five promises",
  async (dialect, seed) => {
    const result = await simulate(dialect, seed);
    assertPromises(result);
    expect(new Set(result.answered.map(({ outcome }) => outcome))).toEqual(
      new Set(["proceed", "flag", "deny", "hold", "halt"]),
    );
  },
);

test.runIf(LONG)("a seed replays", async () => {
  expect((await simulate("sqlite", SEEDS[0])).trace).toEqual((await simulate("sqlite", SEEDS[0])).trace);
});
