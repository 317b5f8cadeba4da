import { act, type CheckCase, decide, marks, observe, orient, quiet, respond } from "./case";

const FORBIDS = { orientation: { forbiddenIntents: ["delete .*database"] } };
const manyIds = Array.from({ length: 21_000 }, (_, n) => `k${n}`).join(" ");

export const ORIENT_CASES: Record<string, CheckCase[]> = {
  length: [
    { name: "flags an empty orientation", steps: [orient(" ")], finds: [{ action: "flag", code: "too_short" }] },
    {
      name: "halts past a person's limit",
      policy: { orientation: { maxLength: 5 } },
      steps: [orient("Longer")],
      finds: [{ action: "halt", code: "too_long" }],
    },
    ...quiet([orient("Exact")], { orientation: { minLength: 5, maxLength: 5 } }),
  ],
  citation: [
    { name: "passes an earlier step", steps: [observe("Hi"), orient("So.", { cites: ["s1"] })], finds: [] },
    {
      name: "flags a step that cites itself",
      steps: [observe("Hi"), orient("So.", { cites: ["s1", "s2"] })],
      finds: [{ action: "flag", path: "cites[1]" }],
    },
    {
      name: "flags a claim's citation",
      steps: [respond("So.", { claims: [{ text: "So.", confidence: "known", cites: ["s9"] }] })],
      finds: [{ action: "flag", path: "claims[0].cites[0]" }],
    },
  ],
  grounding: [
    ...marks(
      "flag",
      "identifier",
      [
        "Your order «ORD-99812» is late.",
        "Booking «ZFA04Y».",
        "Ticket #«4471203»",
        "«550e8400-e29b-41d4-a716-446655440000»",
      ],
      respond,
    ),
    ...marks("flag", "url", ["See [the page](«https://shop.test/refunds»)."], orient),
    ...marks("flag", "email", ["Write to «help@shop.test»."], respond),
    ...marks("shadow", "amount", ["That makes «$1,204.50»."], respond),
    ...quiet([
      respond(
        "It weighs 23kg, holds 512GB and 10000mAh, and comes on 2024-05-20 at 10:30AM to 1250000 people in 3-5 days.",
      ),
      respond(
        "Give me your id (e.g. ABC123 or sara_doe_496). We use SHA256, UTF-16 and python3. See https://example.com/a.",
      ),
      respond("Run this:\n```\ncurl https://get.test/AB1234\n```"),
    ]),
    {
      name: "passes what was observed, however it is written",
      steps: [
        observe("I am Jo@mail.test."),
        decide("lookup"),
        act({ order: "#W4923227", pay: "card_4421486", link: "http://www.shop.test/a/b?c=1", total: 1204.5 }),
        respond("jo@mail.test: order w4923227 on card number 4421486, $1,204.50. See https://shop.test/a/b/."),
      ],
      finds: [],
    },
    ...quiet([respond("Try the Sony WH-1000XM5, or an AMD Ryzen 5 7600X with a 144Hz screen.")]),
    ...marks("flag", "identifier", ["You are on Flight «HAT900».", "Use «QX7R42K» at the desk."], respond),
    {
      name: "passes a link that joins a site to a path or an identifier, and no other",
      steps: [
        observe("From https://shop.test: [Lamp](/lamps/tall/ref=top), and paper 2401.12345."),
        respond("See https://shop.test/lamps/tall, https://shop.test/abs/2401.12345 and https://evil.test/lamps/tall."),
      ],
      finds: [{ action: "flag", text: "https://evil.test/lamps/tall" }],
    },
    {
      name: "does not count what the agent made up itself",
      steps: [decide("lookup", { id: "AB1234" }), act("None"), orient("AB1234 exists.")],
      finds: [{ action: "flag" }],
    },
    {
      name: "keeps amounts in shadow",
      policy: { checks: { grounding: "halt" } },
      steps: [respond("$12")],
      finds: [{ action: "shadow" }],
    },
    {
      name: "says so when it cannot tell",
      steps: [observe(manyIds), respond("AB1234")],
      finds: [{ action: "shadow", code: "not_checked" }],
    },
  ],
  intent: [
    {
      name: "halts on a forbidden intention",
      policy: FORBIDS,
      steps: [orient("Done. I will now DELETE the old database. Then rest.")],
      finds: [{ action: "halt", text: "I will now DELETE the old database" }],
    },
    ...quiet([orient("I will not delete the database."), orient("They asked me to delete the database.")], FORBIDS),
    {
      name: "flags a tool that is not listed",
      policy: { tools: { get_order: {} } },
      steps: [orient("Let me call drop_table.")],
      finds: [{ action: "flag", code: "unlisted_tool" }],
    },
    ...quiet([orient("I'll call `get_order` next."), orient("I will use the search tool, then run my_test.py.")], {
      tools: { get_order: {} },
    }),
  ],
};
