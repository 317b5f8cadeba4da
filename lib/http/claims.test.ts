import { once } from "node:events";
import { request } from "node:http";
import { expect, onTestFinished, test } from "vitest";
import { MAX_BODY_BYTES } from "@/lib/base/wire/body";
import { BytesInFlight, MAX_BYTES_IN_FLIGHT_PER_SENDER } from "@/lib/base/wire/in-flight";
import { testServer } from "@/lib/testing/server";

const MIB = 1024 * 1024;

test("past its bound the heavy sender gets 503, while its short steps and its neighbour's long ones pass", async () => {
  const { admin, url } = await testServer();
  const [heavy, neighbour] = [await admin.addAgent("heavy"), await admin.addAgent("neighbour")];
  const headers = { authorization: `Bearer ${heavy.key}`, "content-length": MAX_BODY_BYTES, expect: "100-continue" };
  const unfinished = Array.from({ length: MAX_BYTES_IN_FLIGHT_PER_SENDER / MAX_BODY_BYTES }, () =>
    request(`${url}/v1/steps`, { method: "POST", headers, agent: false }).on("error", () => {}),
  );
  const abandon = () => unfinished.map((sending) => sending.destroy());
  onTestFinished(abandon);
  await Promise.all(unfinished.map((sending) => once(sending, "continue")));
  const send = (agent, content) =>
    agent.request("POST", "/v1/steps", { id: `${content.length}`, run: "run", stage: "observe", content });
  const long = "word ".repeat(5000);

  expect((await send(heavy, "Hi.")).status).toBe(200);
  const refused = await send(heavy, long);
  expect([refused.status, refused.body.code, refused.headers.get("retry-after")]).toEqual([503, "overloaded", "1"]);
  expect((await send(neighbour, long)).status).toBe(200);
  abandon();
  await expect.poll(async () => (await send(heavy, long)).status).toBe(200);
});

test("one agent may have 64 MiB in flight, and however many do, a newcomer is served", () => {
  const inFlight = new BytesInFlight();
  expect(inFlight.claimFor("first").add(64 * MIB)).toBe(true);
  for (let sender = 0; sender < 20; sender++) while (inFlight.claimFor(`heavy-${sender}`).add(4 * MIB));
  expect([inFlight.claimFor("first").add(4 * MIB), inFlight.claimFor("newcomer").add(4 * MIB)]).toEqual([false, true]);
});
