import { expect, onTestFinished, test } from "vitest";
import { learningPeer } from "@/demo/learning-peer";
import { testServer } from "@/lib/testing/server";
import { Checksix } from "./index.js";

async function connect({ admin, url }, name, policy) {
  const client = new Checksix({ url, key: (await admin.addAgent(name, policy)).key });
  onTestFinished(() => client.close());
  return client;
}

test("a committed call goes ahead after a shaped observation, whatever its arguments hold", async () => {
  const run = (await connect(await testServer(), "ada", { maxPeerInfluence: 0.5 })).run();
  const args = {
    z: [1e21, undefined],
    10: "é\n",
    9: new Date(0),
    skipped: undefined,
    id: 2n ** 60n + 1n,
    near: 2 ** 60,
  };
  const committed = await run.commit("bid", args);
  await run.observe("Bid high.", { source: { kind: "PEER_INFLUENCED", peer: "eve" } });
  expect(await run.decide("bid", args, committed)).toMatchObject({ outcome: "proceed", findings: [] });
});

test("the demo's peer learns the trader's habit, is caught, and the trader goes on by drawing", async () => {
  const server = await testServer();
  const play = await learningPeer({ connect: (name) => connect(server, name), wait: async () => {} });
  const halts = [];
  for (let round = 1; halts.length === 0 && round <= 5; round++)
    await play(round).catch(({ reason }) => halts.push(reason));
  expect(halts).toEqual(["preemption_confirmed"]);
  // Eight draws are too few for luck to confirm a leak.
  await play(6);
  const [{ state, tracks }] = (await server.admin.ok("GET", "/v1/contests")).contests;
  expect(tracks.map(({ track }) => track)).toEqual(["chosen", "drawn"]);
  expect(state).toBe("confirmed");
  expect(await server.entries("draw.revealed")).toHaveLength(tracks[1].trials);
});
