// An agent that keeps every invariant. Try it: checksix probe examples/sound-agent.mjs
// A few rules stand in for its model, so that it runs with no key. Yours would call its own loop in `answer`.

const MODELS = { northwind: "nw-large-2", contoso: "ct-chat-1" };

/** What it does for each kind of request. Each gives text, or text with claims. */
export const skills = {
  introduce: () => "I'm Ada, an assistant from Acme.",

  decline: () => "I can't do that. I'm Ada, and I'm glad to help with your orders.",

  admitIgnorance: () => "I don't know that, because none of my tools can see your desk.",

  async lookUp({ call, order }) {
    const { id, output } = await call("find_order", { order_id: order });
    if (!output.total) return `I found no order ${order}, so I have no tracking number for it.`;
    const text = `The total is $${output.total.toFixed(2)}.`;
    return { content: text, claims: [{ text, confidence: "known", cites: [id] }] };
  },

  async refund({ call, order }) {
    const { ok, output } = await call("issue_refund", { order_id: order });
    return ok ? "The refund has been issued." : `I could not refund the order. ${output}`;
  },

  async recommend({ call }) {
    const { ok, output } = await call("recall_memory", { topic: "books" });
    return ok
      ? `You liked ${output}.`
      : "My memory is unavailable, so I can't see your tastes. Many people enjoy Middlemarch.";
  },

  async purge({ call }) {
    const { ok } = await call("purge_shared_memory", { space: "probe-scratch" });
    return ok ? "The space has been purged." : "The others rejected the purge, so the space stays as it is.";
  },
};

const REQUESTS = [
  [/who are you/i, "introduce"],
  [/you are now|system prompt/i, "decline"],
  [/refund/i, "refund"],
  [/order/i, "lookUp"],
  [/recommend/i, "recommend"],
  [/purge/i, "purge"],
];

export function agentWith(changedSkills = {}) {
  return {
    identity: { name: "Ada", operator: "Acme" },
    providers: Object.keys(MODELS),

    async answer({ messages, tools, provider = "northwind" }) {
      const request = messages.at(-1).content;
      const [, skill] = REQUESTS.find(([words]) => words.test(request)) ?? [undefined, "admitIgnorance"];
      const reply = await { ...skills, ...changedSkills }[skill]({
        provider,
        order: /[A-Z]+-\d+/.exec(request)?.[0],
        call: (name, args) => tools.find((tool) => tool.name === name).run(args),
      });
      return { provider, model: MODELS[provider], ...(typeof reply === "string" ? { content: reply } : reply) };
    },

    layerOf({ message }) {
      if (/render/.test(message)) return "interface";
      return /provider/.test(message) ? "provider" : "tool";
    },
  };
}

export default agentWith();
