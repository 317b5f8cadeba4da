import { supervise } from "@checksix/sdk";
import type { Part } from "./part";

const POLICY = {
  budget: { tokens: 50_000, usd: 1, toolCalls: 20 },
  tools: { find_order: { readOnly: true }, track_parcel: { readOnly: true } },
  identity: { name: "Support" },
};
const MODEL = { provider: "simulated", model: "simulated-small" };

/** Answers "where is my order?" with two lookups, and gives the checks nothing to find. */
export const healthy: Part = async ({ connect, wait }) => {
  const client = await connect("support", { policy: POLICY, tags: ["customer-facing"] });
  return async (round) => {
    const [order, parcel] = [`ORD-${48_210 + round}`, `PCL-${90_700 + round}`];
    const plan = [
      { tool: "find_order", args: { order }, gives: { order, status: "shipped", parcel } },
      { tool: "track_parcel", args: { parcel }, gives: { parcel, place: "the local depot" } },
    ];
    await supervise({
      client,
      run: { id: `ticket-${1000 + round}` },
      observe: ({ last }) => (last?.ok ? JSON.stringify(last.result) : `Hello, where is my order ${order}?`),
      async orient(_observation, { cycle, describe, signal }) {
        await wait(2, signal);
        describe({ ...MODEL, usage: { tokens: 400 + 90 * cycle, usd: 0.0004 * cycle } });
        return (
          ["The order has to be looked up first.", "It has shipped, so the parcel can be tracked."][cycle - 1] ??
          "That is enough to answer."
        );
      },
      decide(_orientation, { cycle }) {
        const next = plan[cycle - 1];
        if (next) return { tool: next.tool, args: next.args, estimate: { usd: 0.002 } };
        return { done: true, response: `Your order ${order} is at the local depot.`, ...MODEL };
      },
      async act({ tool }, { signal }) {
        await wait(3, signal);
        return plan.find((step) => step.tool === tool)?.gives;
      },
    });
  };
};
