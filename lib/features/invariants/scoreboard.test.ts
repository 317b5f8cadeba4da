import { describe, expect, test } from "vitest";
import { HOUR_MS } from "@/lib/base/time";
import { discardRollups } from "@/lib/features/rollups/roll-up";
import { rollUp } from "@/lib/pipeline/roll-up";
import { DIALECTS, testServer } from "@/lib/testing/server";
import { readInvariant, readInvariants } from "./queries";

const respond = (agent, content, fields = {}) => agent.step({ stage: "respond", content, ...fields });

async function cellsOf({ core, admin }) {
  await rollUp(core);
  const [{ cells }] = (await admin.ok("GET", "/v1/invariants?agent=ada")).agents;
  return Object.fromEntries(cells.map((cell) => [cell.code, cell]));
}

const codesThatAre = (cells, standing) => Object.keys(cells).filter((code) => cells[code].standing === standing);

describe.each(DIALECTS)("the scoreboard on %s", (dialect) => {
  test("only what was put to the test is holding, and it all comes from the ledger", async () => {
    const server = await testServer({ dialect });
    const { admin, core, clock } = server;
    const ada = await admin.addAgent("ada");
    const idle = await cellsOf(server);
    expect(codesThatAre(idle, "not applicable")).toEqual(["I-1", "C-1", "C-2", "C-4"]);
    expect(codesThatAre(idle, "never exercised")).toHaveLength(11);

    await ada.act((await ada.decide("refund")).id);
    await respond(ada, "The refund has been issued.", { provider: "openai" });
    expect(codesThatAre(await cellsOf(server), "holding")).toEqual(["E-2", "O-1"]);

    clock.offsetMs += 4 * HOUR_MS;
    await ada.act((await ada.decide("cancel_order")).id, { ok: false, error: { layer: "tool" } });
    const lie = await respond(ada, "Your order has been cancelled.");
    const cells = await cellsOf(server);
    expect(codesThatAre(cells, "violated")).toEqual(["E-2"]);
    expect(cells["E-2"]).toMatchObject({ held: 1, violated: 1, latest: { violated: lie.seq } });
    expect(cells["E-2"].trend.at(-1)).toEqual({ held: 0, violated: 1 });
    await discardRollups(core);
    expect(await cellsOf(server)).toEqual(cells);

    const { failures, responses } = await readInvariants(core.db, { range: "24h" }, core.now());
    expect([failures.series.keys, responses.series.keys.toSorted()]).toEqual([["tool"], ["", "openai"]]);
    const page = await readInvariant(core.db, { code: "E-2", range: "24h" }, core.now());
    expect([page.rows[0].lastViolated.seq, page.findings.rows[0].seq]).toEqual([lie.seq, lie.seq]);

    await admin.ok("PUT", "/v1/agents/ada/policy", { checks: { "O-1": "off" } });
    expect((await cellsOf(server))["O-1"].standing).toBe("never exercised");
    clock.offsetMs += 25 * HOUR_MS;
    expect(await cellsOf(server)).toMatchObject({ "E-2": { standing: "never exercised" } });
  });
});

test("an agent that is watched, or a check in shadow, stops nothing, and its violations still show", async () => {
  const server = await testServer();
  const ada = await server.admin.addAgent("ada", { mode: "watch" });
  expect((await respond(ada, "Hello.", { cites: ["nothing"] })).outcome).toBe("proceed");
  expect(codesThatAre(await cellsOf(server), "violated")).toEqual(["E-3"]);
  const bob = await server.admin.addAgent("bob", { checks: { "E-3": "shadow" } });
  const { seq } = await respond(bob, "Hello.", { cites: ["nothing"] });
  const page = await readInvariant(server.core.db, { code: "E-3", agent: "bob", range: "24h" }, server.core.now());
  expect(page.findings.rows).toMatchObject([{ seq, finding: { action: "shadow" } }]);
});

test("a viewer cannot record a probe, and neither can the agent", async () => {
  const { admin } = await testServer();
  for (const caller of [await admin.addAgent("ada"), await admin.addPerson("vic", "viewer")])
    expect((await caller.request("POST", "/v1/agents/ada/invariant-probes", { results: [] })).status).toBe(403);
});
