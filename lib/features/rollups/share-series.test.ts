import { expect, test } from "vitest";
import { MINUTE_MS } from "@/lib/base/time";
import { rollUp } from "@/lib/pipeline/roll-up";
import { testServer } from "@/lib/testing/server";
import { readShareSeries, VALUES } from "./queries";

test("the shortest range has a point a minute, and names only the peers seen in it", async () => {
  const { admin, core, clock } = await testServer();
  const ada = await admin.addAgent("ada");
  const hear = (peer: string) => ada.observe("Buy now.", { run: peer, source: { kind: "PEER_INFLUENCED", peer } });
  await hear("earlier");
  clock.offsetMs += 20 * MINUTE_MS;
  await hear("lately");
  await rollUp(core);

  const read = (range: "15m" | "1h") =>
    readShareSeries(core.db, { metric: "influence", range, now: core.now() }, VALUES.max);
  const { keys, points } = await read("15m");
  expect(keys).toEqual(["lately"]);
  expect(points.map(({ at }) => (at - points[0].at) / MINUTE_MS)).toEqual([...Array(15).keys()]);
  expect((await read("1h")).keys.toSorted()).toEqual(["earlier", "lately"]);
});
