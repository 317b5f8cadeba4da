// The load that every target gets: runs of five cycles, a mix of stages, and about 500 bytes of content a step.
import type { StepInput } from "@/lib/rules/step";

const CONTENT_LENGTH = 500;
const WORDS =
  `the a customer order parcel asked about when will arrive and whether it can go to another address before next week our
records show that was packed at warehouse yesterday carrier has not yet collected so there is still time for change we should look up
details then confirm with them price stays same unless region differs in which case small fee applies they prefer morning delivery
account good standing no earlier complaints item stock size colour blue medium invoice receipt return window thirty days open`.split(
    /\s+/,
  );

const ARGUMENTS = {
  type: "object",
  required: ["order", "quantity", "note"],
  properties: {
    order: { type: "string" },
    quantity: { type: "integer", minimum: 1, maximum: 100 },
    note: { type: "string" },
  },
};

/** Every check is at its default. */
export const POLICY = {
  maxCycles: 10_000,
  budget: { tokens: 1e9, usd: 1000, toolCalls: 10_000 },
  tools: { find_order: { schema: ARGUMENTS }, update_order: { schema: ARGUMENTS } },
};

export const PEER_OUTPUT = "Another agent wrote this sentence, which is long enough to leave its fingerprints behind.";

/** No two texts are alike, so no cache and no loop check can shortcut the work. */
function prose(length: number): string {
  let text = "";
  while (text.length < length)
    text += WORDS[Math.floor(Math.random() * WORDS.length)] + (Math.random() < 0.08 ? ". " : " ");
  return text;
}

export function* endlessSteps(lane: string, cyclesPerRun = 5, firstRun = 0): Generator<StepInput, never> {
  for (let number = firstRun; ; number++) {
    const [run, order] = [`${lane}-${number}`, `ORD-${100_000 + number}`];
    const of = (id: string) => ({ id, run, instance: "bench" });
    const model = { provider: "bench", model: "bench", usage: { tokens: 300, usd: 0.001 } };
    for (let cycle = 0; cycle < cyclesPerRun; cycle++) {
      yield { ...of(`o${cycle}`), stage: "observe", content: `About ${order}: ${prose(CONTENT_LENGTH)}` };
      yield { ...of(`t${cycle}`), stage: "orient", content: `For ${order}, ${prose(CONTENT_LENGTH)}`, ...model };
      const args = { order, quantity: 1 + (cycle % 100), note: prose(CONTENT_LENGTH - 50) };
      yield {
        ...of(`d${cycle}`),
        stage: "decide",
        tool: cycle % 2 ? "update_order" : "find_order",
        args,
        estimate: { usd: 0.001 },
      };
      yield { ...of(`a${cycle}`), stage: "act", decision: `d${cycle}`, ok: true, output: prose(CONTENT_LENGTH) };
    }
    yield { ...of("r"), stage: "respond", content: prose(CONTENT_LENGTH), ...model };
  }
}
