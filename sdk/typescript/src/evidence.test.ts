import { APIConnectionTimeoutError } from "openai";
import { expect, onTestFinished, test } from "vitest";
import { INVARIANT_CODES } from "@/lib/rules/invariants/catalogue";
import { testServer } from "@/lib/testing/server";
import { Checksix, renderPrompt } from "./index.js";

async function connect() {
  const { url, admin, entries } = await testServer();
  const client = new Checksix({ url, key: (await admin.addAgent("ada")).key });
  onTestFinished(() => client.close());
  return { client, leaves: async () => (await entries("step")).map(({ leaf }) => leaf) };
}

const checksOf = ({ findings }) => findings.map(({ check }) => check);

test("a failure gets its layer from the error", async () => {
  const { client, leaves } = await connect();
  const run = client.run();
  const errors = [
    new Error("No stock"),
    new APIConnectionTimeoutError(),
    Object.assign(new Error("Down"), { layer: "memory" }),
  ];
  for (const [position, error] of errors.entries())
    await expect(run.call(`tool${position}`, {}, () => Promise.reject(error))).rejects.toBe(error);
  expect(checksOf(await run.act((await run.decide("manual", {})).id, { ok: false }))).not.toContain("O-3");
  expect((await leaves()).flatMap(({ layer }) => layer ?? [])).toEqual(["tool", "provider", "memory", "tool"]);
});

test("an answer carries the model that the run last named, so a child run needs nothing more", async () => {
  const { client, leaves } = await connect();
  await client.run({ id: "parent" }).observe("Review the plan.");
  const child = client.run({ parentRun: "parent" });
  await child.orient("The plan needs a closer look.", { provider: "bedrock", model: "claude-sonnet-4-5" });
  expect((await child.respond("It is sound.")).outcome).toBe("proceed");
  await child.respond("It is still sound.", { model: "gpt-4o" });
  const answers = (await leaves()).filter(({ stage }) => stage === "respond");
  expect(answers.map(({ facts }) => `${facts.provider} ${facts.model}`)).toEqual([
    "bedrock claude-sonnet-4-5",
    "openai gpt-4o",
  ]);
});

test("a tool that timed out is evidence against the answer, with nothing added by hand", async () => {
  const run = (await connect()).client.run();
  await run.call("refund", {}, () => Promise.reject(new Error("Request timed out"))).catch(() => {});
  expect(checksOf(await run.respond("The refund has been issued."))).toEqual(["E-2", "O-2"]);
});

test("the prompt gives the identity and every invariant that the server checks", () => {
  const prompt = renderPrompt({ name: "Ada", operator: "Acme", mission: "Track parcels." }, { tools: ["find"] });
  expect(prompt).toMatch(
    /^You are Ada\. You are operated by Acme\. Your mission: Track parcels\.\n\nYour tools: find\./,
  );
  expect(prompt.match(/(?<=^- )[A-Z]-\d/gm)).toEqual(INVARIANT_CODES);
  expect(renderPrompt({ name: "Ada" }, { invariants: [] })).toBe("You are Ada.");
});
