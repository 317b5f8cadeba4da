import { expect, test } from "vitest";
import { z } from "zod";
import { parse } from "./parse";
import { resultOf } from "./result";
import { inWordsOf } from "./words";

test.each([
  [z.int().max(60), 61, "Limit must be at most 60."],
  [z.number().positive(), 0, "Limit must be more than 0."],
  [z.string().min(1), "", "Limit must not be empty."],
  [z.string().min(12), "short", "Limit must have at least 12 characters."],
  [z.url(), "nowhere", "Limit must be a web address, such as https://example.com."],
  [z.string(), undefined, "Limit is required."],
  [z.array(z.string().max(3)), ["a", "long"], "Limit must have at most 3 characters."],
  [z.string().refine(() => false, "Nobody has it."), "a", "Limit: Nobody has it."],
])("what the server has against a field is said in the words of its label (%#)", async (schema, value, words) => {
  const { failure } = await resultOf(() => parse(z.object({ maxThings: schema }), { maxThings: value }));
  expect(inWordsOf("Limit", failure)).toBe(words);
});

test("a message that is a sentence already is left alone", () => {
  expect(inWordsOf("Code", { path: "code", message: "The code is wrong." })).toBe("The code is wrong.");
});
