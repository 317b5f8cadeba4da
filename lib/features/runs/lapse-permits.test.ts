import { expect, test } from "vitest";
import { MINUTE_MS } from "@/lib/base/time";
import { testServer } from "@/lib/testing/server";
import { lapseOverduePermits } from "./lapse-permits";

test("a permit that never reports back is a finding, with the action that the policy gives it", async () => {
  const { admin, core, clock, entries } = await testServer();
  const halting = { checks: { "lapsed-permit": "halt" } };
  const policies = {
    plain: {},
    halting,
    watched: { ...halting, mode: "watch" },
    off: { checks: { "lapsed-permit": "off" } },
  };
  const agents = [];
  for (const [name, policy] of Object.entries(policies)) agents.push(await admin.addAgent(name, policy));
  for (const agent of agents) await agent.decide("refund", { id: "d1" });
  await agents[0].act((await agents[0].decide("search")).id);
  clock.offsetMs += 16 * MINUTE_MS;
  await lapseOverduePermits(core);

  const lapses = await entries("permit.lapsed");
  expect(lapses).toHaveLength(4);
  expect(Object.fromEntries(lapses.map(({ leaf }) => [leaf.agent, leaf.findings]))).toEqual({
    plain: [{ check: "lapsed-permit", action: "flag" }],
    halting: [{ check: "lapsed-permit", action: "halt" }],
    watched: [{ check: "lapsed-permit", action: "shadow", wouldHave: "halt" }],
  });
  const next = await Promise.all(agents.map((agent) => agent.decide("search")));
  expect(next.map(({ outcome }) => outcome)).toEqual(["proceed", "halt", "proceed", "proceed"]);
  expect(await admin.ok("GET", "/v1/reviews?check=lapsed-permit&agent=plain")).toMatchObject({
    reviews: [{ tool: "refund" }],
  });
});
