import { expect, test } from "vitest";
import { MODEL_CLIENTS } from "@/lib/testing/ways-in/clients";
import { proxiedAgent } from "@/lib/testing/ways-in/proxied";
import { wholeOf } from "@/lib/testing/ways-in/upstream";

const RULES = [
  { name: "look", tools: ["refund"], require: "calls.exists(c, c.tool == 'get_order')", message: "Look it up first." },
  { name: "never", tools: ["wipe"], require: "false", message: "Never wipe." },
];
const calling = (tool) => ({ calls: [{ tool, args: {} }] });
const toldIn = ({ body }) => body.match(/Your call to \w+ was denied: [\w ]+/g) ?? [];
const LOOK = "Your call to refund was denied: Look it up first";

test("when the client asks again, the model reads why its calls were denied, and can go on", async () => {
  const { agent, upstream, runs } = await proxiedAgent({ rules: RULES });
  for (const { name, open } of MODEL_CLIENTS) {
    const chat = open(agent);
    upstream.script.push(...["refund", "wipe", "get_order", "refund"].map(calling));
    chat.user(`Refund my order, says ${name}.`);
    await expect(chat.ask(), name).rejects.toThrow("Look it up first.");
    await expect(chat.ask(), name).rejects.toThrow("Never wipe.");
    chat.result((await chat.ask()).calls[0].id, "Delivered.");
    expect((await chat.ask()).calls, name).toMatchObject([{ tool: "refund" }]);

    const [first, second, third, fourth] = upstream.received.slice(-4);
    const both = [LOOK, "Your call to wipe was denied: Never wipe"];
    expect([first, second, third, fourth].map(toldIn), name).toEqual([[], [LOOK], both, []]);
    const [asked, noted] = [first, second].map(({ body }) => JSON.parse(body));
    const list = ["messages", "input", "contents"].find((field) => field in asked);
    expect(noted, name).toEqual({ ...asked, [list]: [...asked[list], expect.objectContaining({ role: "user" })] });
  }
  expect(await runs()).toHaveLength(MODEL_CLIENTS.length);
});

test("the refusal stays a 403, and the note goes to its own conversation's next turn alone", async () => {
  const { agent, upstream } = await proxiedAgent({ rules: RULES });
  const [chat, other] = [MODEL_CLIENTS[0].open(agent), MODEL_CLIENTS[0].open(agent)];
  upstream.script.push(calling("refund"));
  chat.user("Refund my order.");
  const refusal = await chat.ask().catch((error) => error);
  expect([refusal.status, refusal.headers.get("x-should-retry")]).toEqual([403, "false"]);
  other.user("Where is my parcel?");
  await other.ask();
  chat.user("What went wrong?");
  await chat.ask();
  expect(upstream.received.map(toldIn)).toEqual([[], [], [LOOK]]);
});

test.each([
  ["outlasts", [429, 503], [[LOOK], [LOOK], [LOOK]]],
  ["is dropped after", [400], [[LOOK]]],
])("the note %s a provider's %j", async (_fate, statuses, told) => {
  const { agent, upstream } = await proxiedAgent({ rules: RULES });
  const chat = MODEL_CLIENTS[0].open(agent);
  upstream.script.push(calling("refund"), ...statuses.map((status) => wholeOf({ error: { message: "No." } }, status)));
  chat.user("Refund my order.");
  await expect(chat.ask()).rejects.toThrow("Look it up first.");
  chat.user("What went wrong?");
  // The client retries by itself, except after a 400.
  await chat.ask().catch((error) => expect(error.status).toBe(400));
  chat.user("Thank you.");
  await chat.ask();
  expect(upstream.received.map(toldIn)).toEqual([[], ...told, []]);
});
