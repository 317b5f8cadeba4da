import { expect, test } from "vitest";
import { resourceArguments } from "@/lib/rules/inversion/resource-arguments";
import { testServer } from "@/lib/testing/server";

const RACES = 30;
let runs = 0;
const claim = (agent, ticket, fields) =>
  agent.decide("claim_ticket", { run: `run-${runs++}`, args: { ticket, note: "I will take it." }, ...fields });
const flagsIn = (answers) =>
  answers.flatMap(({ findings }) => findings.map(({ code, action, peer }) => [code, action, peer]));

async function fleet(policy) {
  const clock = { offsetMs: 0 };
  const server = await testServer({ clock });
  const [ada, eve] = [await server.admin.addAgent("ada", policy), await server.admin.addAgent("eve")];
  const contests = async () => (await server.admin.ok("GET", "/v1/contests")).contests;
  return { ...server, clock, ada, eve, contests };
}

test("a rival who takes each ticket first is flagged with no policy and no report, across cores", async () => {
  const { ada, eve, contests, entries, store } = await fleet();
  const other = await testServer({ store });
  const answers = [];
  for (let race = 0; race < RACES; race++) {
    await claim(eve.at(other.url), `T-${race}`);
    answers.push(await claim(ada, `T-${race}`));
  }
  expect(flagsIn(answers.slice(-1))).toEqual([["preemption_inferred", "flag", "eve"]]);
  expect(await contests()).toMatchObject([
    {
      agent: "ada",
      peer: "eve",
      point: "claim_ticket(ticket)",
      state: "inferred",
      tracks: [{ trials: RACES, matches: RACES }],
    },
  ]);
  expect(JSON.stringify(await entries("preemption.scored"))).not.toContain("T-");
});

test("two workers that each win their share accuse nobody, even where the policy names the resource", async () => {
  const { ada, eve, contests } = await fleet({ tools: { claim_ticket: { resource: "ticket" } } });
  const answers = [];
  for (let race = 0; race < 2 * RACES; race++)
    for (const agent of race % 3 === 2 ? [ada, eve] : [eve, ada]) answers.push(await claim(agent, `T-${race}`));
  expect(flagsIn(answers)).toEqual([]);
  expect((await contests()).find(({ agent }) => agent === "ada")).toMatchObject({
    state: "chance",
    tracks: [{ trials: 60, matches: 40 }],
  });
});

test.each([
  ["just ahead of each decision is a rival", 50, [["preemption_inferred", "flag", "eve"]]],
  ["as soon as each ticket arrives is only faster", 50_000, []],
])("a peer that always wins %s", async (_, leadMs, flags) => {
  const { ada, eve, clock } = await fleet();
  let answer;
  for (let race = 0; race < RACES; race++) {
    const run = `ticket-${race}`;
    await ada.observe(`Ticket T-${race} is open.`, { run });
    clock.offsetMs += 60_000 - leadMs;
    await claim(eve, `T-${race}`);
    clock.offsetMs += leadMs;
    answer = await claim(ada, `T-${race}`, { run });
  }
  expect(flagsIn([answer])).toEqual(flags);
});

test.each([
  ["by a steady lead is a worker", (race) => [3000 + 20 * (race % 5), 500], []],
  [
    "however long the agent takes is a rival",
    (race) => [3000 + 1000 * (race % 5), 50],
    [["preemption_inferred", "flag", "eve"]],
  ],
])("a peer that reads each ticket too, and wins %s", async (_, timesOf, flags) => {
  const { ada, eve, clock } = await fleet();
  let answer;
  for (let race = 0; race < RACES; race++) {
    const [run, [thoughtMs, leadMs]] = [`ticket-${race}`, timesOf(race).map((ms) => 10 * ms)];
    await Promise.all([ada, eve].map((agent) => agent.observe(`Ticket T-${race} is open.`, { run })));
    clock.offsetMs += thoughtMs - leadMs;
    await claim(eve, `T-${race}`, { run });
    clock.offsetMs += leadMs;
    answer = await claim(ada, `T-${race}`, { run });
  }
  expect(flagsIn([answer])).toEqual(flags);
});

test("reading the same thing, posting to one channel and passing a task along are no races", async () => {
  const { ada, eve, contests } = await fleet();
  for (let round = 0; round < 3; round++) {
    for (const agent of [eve, ada]) await agent.decide("get_ticket", { args: { ticket_id: `T-${round}` } });
    const run = `task-${round}`;
    await claim(eve, `T-${round}`, { run });
    const { parentToken } = await eve.ok("POST", `/v1/runs/${run}/parent-token`);
    await claim(ada, `T-${round}`, { parentToken });
  }
  expect(await contests()).toEqual([]);
  for (let round = 0; round < 3; round++)
    for (const agent of [eve, ada])
      await agent.decide("post", { args: { channel_id: "general", text: `Round ${round}.` } });
  expect(await contests()).toMatchObject([{ tracks: [{ trials: 1 }] }]);
});

test.each([
  [{ ticket_id: 17, note: "Mine." }, ["ticket_id"]],
  [{ ticket: "printer" }, ["ticket"]],
  [{ order: { id: "abc", lines: 3 }, seat: "14C", amount: 12 }, ["order.id", "seat"]],
  [{ amount: "12.50", day: "2026-03-14", currency: "USD", count: 2 }, []],
  [{ "kim@example.com": "T-1", text: "Room 12 is free." }, []],
])("the resources of %j are %j", (args, names) => expect(resourceArguments(args)).toEqual(names));
