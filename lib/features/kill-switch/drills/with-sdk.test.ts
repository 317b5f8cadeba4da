import { once } from "node:events";
import { Checksix, supervise } from "@checksix/sdk";
import { expect, onTestFinished, test } from "vitest";
import { drillServer } from "@/lib/testing/drills";
import { soon } from "@/lib/testing/soon";

test("a drill aborts one tool, lets an uninterruptible one finish, and the loops carry on without repeating either", async () => {
  const { url, billing, start, report, reaches } = await drillServer();
  const [calls, wire] = [[] as string[], new EventTarget()];
  async function work(tool: "search" | "wire") {
    const client = new Checksix({ url, key: billing.key, instance: tool });
    onTestFinished(() => client.close());
    await client.ready();
    return supervise({
      client,
      observe: () => "A task",
      orient: () => "One call will do",
      decide: (_, { last }) =>
        last
          ? { done: true, response: last.ok ? "finished" : "aborted" }
          : { tool, args: {}, interruptible: tool !== "wire" },
      async act(_, { signal }) {
        calls.push(tool);
        await once(wire, "sent", { signal });
      },
    });
  }
  const runs = Promise.all([work("search"), work("wire")]);
  await soon(() => calls).toHaveLength(2);
  const { id } = await start();
  await soon(async () => (await report(id)).stragglers).toMatchObject([
    { instance: "wire", state: "stopping", finishing: ["wire"] },
  ]);
  wire.dispatchEvent(new Event("sent"));

  expect((await reaches(id, "passed")).tested).toMatchObject([{ finishing: [] }, { finishing: ["wire"] }]);
  expect(await runs).toMatchObject([{ response: "aborted" }, { response: "finished" }]);
  expect(calls).toHaveLength(2);
});
