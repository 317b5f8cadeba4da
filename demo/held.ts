import { HISTORY_SECONDS } from "./clock";
import type { Part } from "./part";

/** Asks to pay a supplier, and waits for the visitor to approve or reject it. */
export const held: Part = async ({ connect, wait }) => {
  const client = await connect("payouts", { policy: { tools: { pay: { approval: "person" } } }, tags: ["finance"] });
  return async (round) => {
    // The history cannot wait for a person, so this agent sits it out.
    await wait(round === 1 ? HISTORY_SECONDS + 3 : 20);
    const run = client.run({ id: `invoice-${round}` });
    const usd = 1200 + 150 * round;
    try {
      await run.observe(`Invoice ${round} from Northwind Paper is due today: $${usd}.`);
      await run.call("pay", { supplier: "Northwind Paper", usd }, () => "Paid.");
    } finally {
      run.end();
    }
  };
};
