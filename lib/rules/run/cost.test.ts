import { expect, test } from "vitest";
import { runCli } from "@/lib/testing/processes";
import { statedCost } from "./cost";

const usdOf = (model, usage, prices?) => statedCost({ stage: "respond", model, usage }, { prices }).microUsd / 1e6;
const read = { inputTokens: 100_000, outputTokens: 500, cacheReadTokens: 90_000 };
const written = { inputTokens: 100_000, outputTokens: 0, cacheWriteTokens: 90_000, cacheWriteHourTokens: 40_000 };

test.each([
  ["the list's price for reading the cache", "gpt-4.1", read, undefined, 0.069],
  ["a price of one's own for that", "own", read, { cacheRead: 0.5 }, 0.069],
  ["`input` where there is none", "own", read, {}, 0.204],
  ["the list's prices for writing it", "claude-haiku-4-5", written, undefined, 0.01 + 0.0625 + 0.08],
  ["prices of one's own for that", "own", written, { cacheWrite: 3, cacheWriteHour: 5 }, 0.02 + 0.15 + 0.2],
  ["`cacheWrite` for an hour's cache with no price", "own", written, { cacheWrite: 3 }, 0.02 + 0.27],
])("cached tokens cost %s", (_name, model, usage, price, usd) => {
  expect(usdOf(model, usage, price && { own: { input: 2, output: 8, ...price } })).toBeCloseTo(usd, 6);
});

test.each([
  [undefined, "proceed"],
  [{ "gpt-4.1": { input: 2, output: 8, cacheRead: 0.5 } }, "proceed"],
  [{ "gpt-4.1": { input: 2, output: 8 } }, "halt"],
])("an audit under the prices %j ends in %s", async (prices, outcome) => {
  const file = new URL("fixtures/cached-tokens.jsonl", import.meta.url).pathname;
  const policy = JSON.stringify({ budget: { usd: 0.1 }, prices });
  const { stdout } = await runCli(["audit", file, "--json", "--policy", "-"], {}, policy);
  expect(JSON.parse(stdout).runs).toMatchObject([{ outcome }]);
});
