import fc from "fast-check";
import { describe, expect, onTestFinished, test } from "vitest";
import type { Api } from "@/lib/testing/api";
import { ROUTINE_DIALECTS, testServer } from "@/lib/testing/server";
import { Checksix } from "@/sdk/typescript/src/index";
import { tendReviews } from "./jobs";
import { openBypasses } from "./queue";

const policyWith = (approval: object) => ({ holdTimeoutMs: 60_000, tools: { purge: { collective: true, approval } } });

/** `a` proposes. The electorate is the agents b, c and d, and the person kim. */
async function council(options = {}, veto?: boolean) {
  const server = await testServer(options);
  const { admin } = server;
  const a = await admin.addAgent("a", policyWith({ voters: ["a", "b", "c", "d", "kim"], veto }));
  const voters = [await admin.addAgent("b"), await admin.addAgent("c"), await admin.addAgent("d")] as Api[];
  voters.push(await admin.addPerson("kim", "operator"));
  async function propose(run = "run") {
    const send = () => a.decide("purge", { id: "d1", run, args: { table: "memory" } });
    const { review } = await send();
    const path = `/v1/reviews/${review}`;
    return {
      review,
      path,
      send,
      vote: (voter: Api, vote: string) => voter.request("POST", `${path}/votes`, { vote, provider: "acme" }),
      state: async () => (await a.ok("GET", path)).state,
    };
  }
  return { ...server, a, voters, propose };
}

describe.each(ROUTINE_DIALECTS)("a quorum on %s", (dialect) => {
  test.each([true, false])("with veto %s, any order of votes gives the same result and record", async (veto) => {
    const { a, voters, propose } = await council({ dialect }, veto);
    const choices = fc.array(fc.constantFrom("approve", "approve", "approve", "reject"), {
      minLength: 4,
      maxLength: 4,
    });
    let runs = 0;
    await fc.assert(
      fc.asyncProperty(choices, fc.shuffledSubarray([0, 1, 2, 3], { minLength: 4 }), async (votes, order) => {
        const ballot = await propose(`run ${runs++}`);
        for (const seat of order) expect((await ballot.vote(voters[seat], votes[seat])).status).toBe(200);
        const approvals = votes.filter((vote) => vote === "approve").length;
        const passes = approvals >= (veto ? 4 : 3);
        expect(await a.ok("GET", ballot.path)).toMatchObject({ tally: { electorate: 4, needed: 3, approvals } });
        expect(await ballot.send()).toMatchObject(
          passes ? { outcome: "proceed" } : { outcome: "deny", reason: "no_consensus" },
        );
      }),
      { seed: 6, numRuns: 8 },
    );
  });
});

test("at the deadline a quorum passes, and anything less is no_consensus", async () => {
  const { core, clock, voters, propose } = await council();
  const [enough, short] = [await propose("enough"), await propose("short")];
  for (const voter of voters.slice(0, 3)) await enough.vote(voter, "approve");
  for (const voter of voters.slice(0, 2)) await short.vote(voter, "approve");
  expect(await enough.state()).toBe("open");
  clock.offsetMs += 60_000;
  expect((await short.vote(voters[2], "approve")).status).toBe(409);
  await tendReviews(core);
  expect([await enough.state(), await short.state()]).toEqual(["approved", "expired"]);
  expect(await short.send()).toMatchObject({ outcome: "deny", reason: "no_consensus" });
});

test("only the electorate as it stood votes, once each, and no one person decides", async () => {
  const { admin, a, voters, propose, entries } = await council();
  const { path, vote, state } = await propose();
  const [late, namesake] = [await admin.addAgent("e"), await admin.addPerson("b", "admin")];
  await admin.ok("PUT", "/v1/agents/a/policy", policyWith({ voters: ["e"] }));
  for (const outsider of [a, late, namesake, admin]) expect((await vote(outsider, "approve")).status).toBe(403);
  expect((await admin.request("POST", `${path}/decision`, { decision: "approve" })).status).toBe(409);
  await Promise.all(Array.from({ length: 4 }, () => vote(voters[0], "approve")));
  expect((await vote(voters[0], "reject")).body.code).toBe("already_voted");
  expect(await entries("review.voted")).toMatchObject([{ leaf: { actor: "agent:b", facts: { provider: "acme" } } }]);
  await admin.halt({ kind: "agent", agent: "c" });
  expect((await vote(voters[1], "approve")).body.code).toBe("voter_halted");
  expect(await state()).toBe("open");
});

test("a proposer that is the only voter is denied", async () => {
  const { admin } = await testServer();
  const a = await admin.addAgent("a", policyWith({ voters: ["a"] }));
  expect(await a.decide("purge")).toMatchObject({ outcome: "deny", reason: "no_consensus" });
});

test("a person's approval does not stand in for a vote that the policy now asks for", async () => {
  const { admin } = await testServer();
  const a = await admin.addAgent("a", { tools: { purge: { approval: "person" } } });
  const first = await a.decide("purge", { id: "d1" });
  await admin.ok("POST", `/v1/reviews/${first.review}/decision`, { decision: "approve" });
  await admin.ok("PUT", "/v1/agents/a/policy", policyWith({ voters: ["admin"] }));
  const second = await a.decide("purge", { id: "d1" });
  expect(second.outcome).toBe("hold");
  await admin.ok("POST", `/v1/reviews/${second.review}/votes`, { vote: "approve" });
  expect((await a.decide("purge", { id: "d1" })).outcome).toBe("proceed");
});

test("an override is tagged, alerts, and stays until it is acknowledged", async () => {
  const { admin, core, voters, propose, entries } = await council();
  const { review, path, vote, send } = await propose();
  await vote(voters[0], "reject");
  expect((await send()).outcome).toBe("deny");
  expect((await voters[3].request("POST", `${path}/override`, { code: "EMERGENCY" })).status).toBe(403);
  for (const body of [{}, { code: "OTHER" }])
    expect((await admin.request("POST", `${path}/override`, body)).status).toBe(400);
  await admin.ok("POST", `${path}/override`, { code: "EMERGENCY" });
  expect((await send()).outcome).toBe("proceed");
  expect(await entries("review.bypassed")).toMatchObject([
    { leaf: { actor: "person:admin", facts: { tag: "CONSENSUS_BYPASSED", code: "EMERGENCY", was: "rejected" } } },
  ]);
  const alerts = () => core.db.alert.count({ where: { kind: "consensus_bypassed", resolvedAt: null } });
  expect([await openBypasses(core.db), await alerts()]).toMatchObject([[{ id: review }], 1]);
  await voters[3].ok("POST", `${path}/acknowledgement`);
  expect([await openBypasses(core.db), await alerts()]).toEqual([[], 0]);
});

test("an agent lists and answers its ballots through the SDK", async () => {
  const { url, voters, propose } = await council();
  const { review } = await propose();
  const checksix = new Checksix({ url, key: voters[0].secret });
  onTestFinished(() => checksix.close());
  const [ballot] = await checksix.ballots.list();
  expect(ballot).toMatchObject({ id: review, agent: "a", tool: "purge", args: { table: "memory" }, veto: true });
  expect(await checksix.ballots.vote(ballot.id, "approve", { provider: "acme" })).toMatchObject({
    state: "open",
    tally: { approvals: 1 },
  });
  expect(await checksix.ballots.list()).toEqual([]);
});

test("a flag on a step that only agents vote on still reaches a person", async () => {
  const { admin } = await testServer();
  const b = await admin.addAgent("b");
  const tools = { purge: { approval: { voters: ["b"] }, schema: { required: ["table"] } } };
  const a = await admin.addAgent("a", { tools, checks: { schema: "flag" } });
  const { review } = await a.decide("purge", { id: "d1", args: {} });
  await b.ok("POST", `/v1/reviews/${review}/votes`, { vote: "approve" });
  expect((await a.decide("purge", { id: "d1", args: {} })).outcome).toBe("proceed");
  expect(await admin.ok("GET", "/v1/reviews")).toMatchObject({
    reviews: [{ kind: "flag", check: "schema", count: 1 }],
  });
});
