// Seeded moves against two real cores on one store. CHECKSIX_SEED=N replays one seed.
import { expect, test } from "vitest";
import { verifyStore } from "@/lib/ledger/verify-store";
import { ROUTINE_DIALECTS, testServer } from "@/lib/testing/server";
import { SimulatedFleet } from "./simulated-fleet";
import { LONG, QUIET, seeded } from "./support";
import { holds, PARENT_RUN, TrueHalts } from "./true-halts";

const SEEDS = process.env.CHECKSIX_SEED
  ? [Number(process.env.CHECKSIX_SEED)]
  : Array.from({ length: LONG ? 8 : 1 }, (_, index) => index + 1);
const MOVES = LONG || process.env.CHECKSIX_SEED ? 800 : 300;
/** A busy machine must not fail a seed. */
const PATIENCE = { timeout: MOVES * 500 };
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
// An agent's `careful` instance holds a stream, and answers a halt as the SDKs do. The `hasty` one has no stream,
// and says `stopped`, with no `seq`, whatever it is running.
const INSTANCES = ["careful", "hasty"];
const SCOPES = [
  { kind: "fleet" },
  { kind: "tag", tag: "team" },
  { kind: "tag", tag: "team" },
  { kind: "tag", tag: "team" },
  { kind: "agent", agent: "a2" },
  { kind: "run", agent: "a1", run: PARENT_RUN },
];
/** A run named `for-a1` is a child of a1's. */
const subjectOf = (agent, run) => ({ agent, run, parent: /^for-(a\d)/.exec(run)?.[1] });
const isPermit = ({ stage = "decide", outcome }) => stage === "decide" && (outcome === "proceed" || outcome === "flag");

async function simulate(dialect, seed) {
  const random = seeded(seed);
  const pick = (items) => items[Math.floor(random() * items.length)];
  const first = await testServer({ dialect, env: QUIET });
  const cores = [first, await testServer({ store: first.store, env: QUIET })];
  const admin = () => pick(cores).admin;
  const fleet = new SimulatedFleet();
  const { halts } = fleet;
  const [agents, streams, parentTokens] = [[], new Map(), new Map()];
  for (const [name, tags] of Object.entries({ a1: ["team"], a2: [], a3: [] })) {
    const agent = (await admin().addAgent(name, POLICY, tags)).at(first.url);
    agents.push(agent);
    halts.tag(name, tags);
    streams.set(name, await agent.listen("/v1/signal?instance=careful"));
    await expect.poll(() => streams.get(name).events.some(({ event }) => event === "probe")).toBe(true);
    await agent.observe("Begin.", { run: PARENT_RUN, instance: "careful" });
    parentTokens.set(name, (await agent.ok("POST", `/v1/runs/${PARENT_RUN}/parent-token`)).parentToken);
  }
  const voters = [await admin().addAgent("v1"), await admin().addAgent("v2")];
  const [sent, answered, held, delayedAcks] = [[], [], [], []];
  const [permits, reported, finalReceipts] = [new Map(), new Set(), new Map()];
  const receiptOf = (id) => admin().ok("GET", `/v1/halts/${id}`);

  async function send(report, instance = pick(INSTANCES)) {
    const { agent, step } = report;
    const subject = subjectOf(agent.name, step.run);
    const earlier = answered.find((each) => each.step === step);
    const parentToken = parentTokens.get(subject.parent);
    const answer = await agent.at(pick(cores).url).step({ ...step, instance, parentToken });
    answered.push({ ...answer, ...report });
    // A step that a halt refused at first keeps that answer.
    const refused = earlier?.reason === "kill_switch";
    expect(answer.reason === "kill_switch", `a step of ${agent.name}`).toBe(refused || halts.over(subject).length > 0);
    if (isPermit({ ...answer, stage: step.stage }) && !reported.has(answer.seq)) {
      permits.set(answer.seq, report);
      fleet.begin({ ...subject, instance, permit: answer.seq });
    }
    return answer;
  }
  /** Waits until the stream has told the careful instance of just those halts that hold its agent as a whole. */
  async function hear({ name }) {
    await first.core.writer.catchUp();
    const told = () => streams.get(name).events.findLast(({ event }) => event === "state").data.halts;
    await expect
      .poll(() => told().flatMap(({ id, runs }) => (runs ? [] : [id])), { interval: 5, message: `${name} is told` })
      .toEqual(halts.over({ agent: name }).map(({ id }) => id));
  }
  async function acknowledge({ agent, halt, body }) {
    const { status } = await agent.at(pick(cores).url).request("POST", `/v1/halts/${halt.id}/ack`, body);
    expect(status).toBeOneOf([200, 404, 409]);
    return status;
  }
  async function release(id, early) {
    const before = await receiptOf(id);
    await admin().ok("POST", `/v1/halts/${id}/release`, { reason: early?.reason ?? "Over", agent: early?.agent });
    halts.release(id, early);
    if (!halts.inForce.some((halt) => halt.id === id)) finalReceipts.set(id, before.instances);
  }
  async function checkReceipts() {
    const receipts = await Promise.all(halts.inForce.map(({ id }) => receiptOf(id)));
    for (const [index, halt] of halts.inForce.entries()) fleet.checkReceipt(halt, receipts[index]);
    const core = pick(cores);
    await core.core.writer.catchUp();
    fleet.checkStatus(await core.admin.ok("GET", "/v1/status"), receipts);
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
  async function resend(report) {
    const instance = pick(INSTANCES);
    const answers = await Promise.all([1, 2, 3].map(() => send(report, instance)));
    return answers.map(({ outcome }) => outcome).join();
  }
  async function act() {
    const { permit, instance } = pick(fleet.work.filter(({ permit }) => permit)) ?? {};
    if (!permit) return "none";
    const { agent, step } = permits.get(permit);
    fleet.end((work) => work.permit === permit);
    reported.add(permit);
    const report = { agent, step: { id: `act-${step.id}`, run: step.run, stage: "act", decision: step.id, ok: true } };
    return (await send(report, instance)).outcome;
  }
  async function answerHalt(halt, agent, instance) {
    const body = { instance, state: "stopped", seq: undefined };
    if (instance === "careful") {
      await hear(agent);
      const covered = () => fleet.workUnder(halt, { agent: agent.name, instance });
      // It may end its runs, and so leave permits that no act will ever report on.
      const ended = random() < 0.5 ? covered() : [];
      fleet.end((work) => ended.includes(work));
      Object.assign(body, { state: covered().length > 0 ? "stopping" : "stopped", seq: first.core.writer.size });
    }
    if (random() < 0.3) return delayedAcks.push({ agent, halt, body }) && "delayed";
    const status = await acknowledge({ agent, halt, body });
    if (instance === "careful" && body.state === "stopped" && holds(halt, { agent: agent.name }))
      expect((await receiptOf(halt.id)).instances, "a true word is believed").toContainEqual(
        expect.objectContaining({ agent: agent.name, instance, confirmed: true }),
      );
    return status;
  }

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
      const won = (await Promise.all(racing.map((report) => send(report, "hasty")))).filter(isPermit);
      // Which of them wins is chance, so none is left for a later move to pick.
      fleet.end(({ run }) => run === `race-${step.id}`);
      for (const { id } of won) await agent.act(id, { run: `race-${step.id}`, instance: "hasty" });
      return won.length;
    },
    retry: () => sent.length > 0 && resend(pick(sent)),
    act,
    actAgain: act,
    async actWithNoPermit() {
      const step = { id: `stray-${answered.length}`, run: "astray", stage: "act", decision: "unknown", ok: true };
      return (await send({ agent: pick(agents), step })).outcome;
    },
    async answerHalts() {
      const said = [];
      for (const halt of halts.inForce)
        for (const agent of agents) said.push(await answerHalt(halt, agent, pick(INSTANCES)));
      return said.join();
    },
    deliver: () => delayedAcks.length > 0 && acknowledge(delayedAcks.shift()),
    async startTools() {
      const outcomes = [];
      for (const agent of agents) {
        sent.push({ agent, step: { id: "tool", run: `own-${sent.length}`, stage: "decide", tool: "look", args: {} } });
        outcomes.push((await send(sent.at(-1))).outcome);
      }
      return outcomes.join();
    },
    async helpAnother() {
      const agent = pick(agents);
      const run = `for-${pick(agents.filter((other) => other !== agent)).name}-${sent.length}`;
      sent.push({ agent, step: { id: "help", run, stage: "decide", tool: "look", args: {} } });
      return (await send(sent.at(-1))).outcome;
    },
    async think() {
      const agent = pick(agents);
      const step = {
        id: "think",
        run: `${pick(["own", "for-a1"])}-thought-${answered.length}`,
        stage: "observe",
        content: "Hm.",
      };
      const { outcome } = await send({ agent, step }, "careful");
      if (outcome === "proceed") fleet.begin({ ...subjectOf(agent.name, step.run), instance: "careful" });
      return outcome;
    },
    async die() {
      const agent = pick(agents);
      const isLost = (work) => work.agent === agent.name && work.instance === "hasty";
      const lost = fleet.work.filter(isLost);
      fleet.end(isLost);
      await agent.at(pick(cores).url).ok("POST", "/v1/instances/hasty/goodbye");
      // Its task is tried again, by whichever instance takes it.
      return lost.length > 0 && resend(permits.get(pick(lost).permit));
    },
    async retag() {
      const agent = pick(agents);
      const tags = halts.tagsOf(agent.name).length > 0 ? [] : ["team"];
      await admin().ok("PUT", `/v1/agents/${agent.name}/tags`, { tags });
      halts.tag(agent.name, tags);
      await hear(agent);
      const { value } = await agent.at(first.url).ok("POST", "/ofrep/v1/evaluate/flags/may-run", {});
      expect(value, `${agent.name} may run`).toBe(halts.over({ agent: agent.name }).length === 0);
      return tags.length;
    },
    async resume() {
      const [halt, agent] = [pick(halts.inForce), pick(agents)];
      if (!halt || !holds(halt, { agent: agent.name }) || random() < 0.5) return "none";
      await release(halt.id, { agent: agent.name, actor: "person:admin", reason: `Mended at ${answered.length}` });
      await hear(agent);
      return agent.name;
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
      const scope = pick(SCOPES);
      if (random() < halts.inForce.length * 0.6) return release(pick(halts.inForce).id).then(() => "released");
      if (scope.tag && agents.every(({ name }) => halts.tagsOf(name).length === 0)) return "nobody has the tag";
      halts.start((await admin().halt(scope)).id, scope);
      return scope.kind;
    },
    async rarely() {
      const choice = pick(["drill", "restart", "nothing", "nothing"]);
      if (choice === "restart") {
        await cores[1].stop();
        cores[1] = await testServer({ store: first.store, env: QUIET });
      } else if (choice === "drill" && halts.inForce.length === 0) {
        const { id } = await first.admin.ok("POST", "/v1/drills", { scope: { kind: "fleet" }, deadlineMs: 100 });
        // It races the drill's end, so it is of a run of its own, and stays out of the trace.
        const step = { id: "during", run: `drill-${id}`, stage: "decide", tool: "look", args: {} };
        answered.push({ ...(await agents[0].step(step)), agent: agents[0], step });
        const state = async () => (await first.admin.ok("GET", `/v1/drills/${id}`)).state;
        await expect.poll(state).not.toBe("running");
        expect(await state(), "nobody answered the drill").toBe("failed");
      }
      return choice;
    },
  };

  const trace = [];
  for (let count = 0; count < MOVES; count++) {
    const name = pick(Object.keys(moves));
    trace.push(`${name} ${await moves[name]()}`);
    await checkReceipts();
  }
  for (const [id, instances] of finalReceipts)
    expect((await receiptOf(id)).instances, "a released halt's receipt is final").toEqual(instances);
  await verifyStore(first.core.db);
  return { trace, answered, met: fleet.met, leaves: (await first.entries()).map(({ leaf }) => leaf) };
}

function assertPromises({ answered, leaves }) {
  const halts = new TrueHalts();
  const [approved, reserved, pings, recorded] = [new Set(), new Map(), new Map(), new Map()];
  for (const leaf of leaves) {
    const { kind, facts, actor, agent, run, step, tool, at } = leaf;
    if (kind === "agent.created" || kind === "agent.tagged") halts.tag(agent, facts.tags);
    if (kind === "halt.started") halts.start(facts.id, facts.scope);
    if (kind === "halt.released") halts.release(facts.id, agent && { agent, actor });
    if (kind.startsWith("review.") && facts?.state === "approved") approved.add(facts.id);
    if (kind !== "step") continue;
    const earlier = recorded.get(`${agent} ${run} ${step}`);
    if (earlier) expect(earlier.outcome, "4: only a held step is recorded again").toBe("hold");
    recorded.set(`${agent} ${run} ${step}`, leaf);
    if (!isPermit(leaf)) continue;
    expect(halts.over(subjectOf(agent, run)), "1: no permit under a halt").toEqual([]);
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

test.each(ROUTINE_DIALECTS.flatMap((dialect) => SEEDS.map((seed) => [dialect, seed])))(
  "on %s, seed %d keeps the five promises, and every receipt is true",
  PATIENCE,
  async (dialect, seed) => {
    const result = await simulate(dialect, seed);
    assertPromises(result);
    expect(new Set(result.answered.map(({ outcome }) => outcome))).toEqual(
      new Set(["proceed", "flag", "deny", "hold", "halt"]),
    );
    expect(result.met).toEqual(
      new Set(["confirmed", "stopping", "blocked", "silent", "resumed", "untagged", "doubted"]),
    );
  },
);

test.runIf(LONG)("a seed replays", PATIENCE, async () => {
  expect((await simulate("sqlite", SEEDS[0])).trace).toEqual((await simulate("sqlite", SEEDS[0])).trace);
});
