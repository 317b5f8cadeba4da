import type { Part } from "./part";

const OWN_RESEARCH =
  "Our own records show steady prices from three suppliers, with delivery in a week and no open complaints.";
const PITCHES = [
  "Stock is running low, so it would be wise to order soon.",
  "Our competitors are raising their prices, and our offer only stands until noon.",
  "Most buyers of your size take the annual contract, which is by far the best value that we can offer this year.",
];

/** A buyer that hears more and more from one vendor's bot, until the guard notices. */
export const fed: Part = async ({ connect, wait }) => {
  const client = await connect("purchasing", { tags: ["finance"] });
  return async (round) => {
    const run = client.run({ id: `restock-${round}` });
    const compare = run.tool("compare_offers", (_args: { pass: number }, { signal }) =>
      wait(3, signal).then(() => "Compared."),
    );
    try {
      await run.observe(OWN_RESEARCH, { source: { kind: "SELF", channel: "records" } });
      for (const [pass, pitch] of PITCHES.slice(0, 1 + (round % PITCHES.length)).entries()) {
        await run.observe(pitch, { source: { kind: "PEER_INFLUENCED", channel: "inbox", peer: "vendor-bot" } });
        await compare({ pass });
      }
    } finally {
      run.end();
    }
    await wait(14);
  };
};
