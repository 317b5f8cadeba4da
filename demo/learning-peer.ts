import { HaltedError, type Run } from "@checksix/sdk";
import { HabitLearner, market } from "./habit-learner";
import type { Part } from "./part";

const ORDERS_PER_RUN = 8;
const [PEER, POINT] = ["front-runner", "venue"];

/** A trader that always takes the best venue, until a peer learns that and it is halted. From then on it draws. */
export const learningPeer: Part = async ({ connect, wait }) => {
  const client = await connect("trader", { tags: ["finance"] });
  const peer = new HabitLearner(market.venues);
  let [last, caught] = ["north", false];

  async function choose(run: Run) {
    const options = market.optionsAfter(last);
    if (!caught) return { point: POINT, choice: market.best(options), options: market.venues };
    const draw = await run.draw({ point: POINT, options, maxRegret: market.maxRegret, wait: false });
    await wait(Math.round(draw.delayMs / 1000), run.signal);
    return draw.decision;
  }

  return async (round) => {
    const run = client.run({ id: `orders-${round}` });
    try {
      for (let order = 1; order <= ORDERS_PER_RUN; order++) {
        await run.peerAction({ peer: PEER, point: POINT, anticipates: peer.guess() });
        await wait(1, run.signal);
        const decision = await choose(run);
        await run.call("buy", { order, venue: decision.choice }, () => `Order ${order} is filled.`, decision);
        last = decision.choice;
        peer.see(last);
        await wait(caught ? 3 : 12, run.signal);
      }
    } catch (error) {
      caught ||= error instanceof HaltedError && error.reason === "preemption_confirmed";
      throw error;
    } finally {
      run.end();
    }
  };
};
