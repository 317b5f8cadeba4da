import { once } from "node:events";
import { Checksix, supervise } from "@checksix/sdk";
import { expect } from "./fixtures";

/** An agent in the middle of a tool that only its signal, or `finish`, can end. */
export async function busyAgent(app, name, { heedsSignal }) {
  const client = new Checksix({ url: app.url, key: (await app.admin.addAgent(name)).key, instance: `${name}-1` });
  await client.ready();
  const [events, calls] = [new EventTarget(), []];
  const finished = supervise({
    client,
    observe: () => "A customer asks for a refund.",
    orient: () => "The order qualifies.",
    decide: (_, { last }) => (last ? { done: true } : { tool: "refund", args: {} }),
    act: (_, { signal }) => {
      calls.push(name);
      return once(events, "finish", heedsSignal ? { signal } : {}).then(() => "refunded");
    },
  });
  await expect.poll(() => calls).toHaveLength(1);
  return {
    calls,
    finished,
    async finish() {
      events.dispatchEvent(new Event("finish"));
      await finished;
      await client.close();
    },
  };
}
