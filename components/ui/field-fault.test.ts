import { expect, test } from "vitest";
import { z } from "zod";
import { parse } from "@/lib/base/parse";
import { resultOf } from "@/lib/base/result";
import { tagsField } from "@/lib/rules/fields";
import { inWordsOf } from "./field-fault";

test.each([
  [z.int().max(60), 61, "Limit must be at most 60."],
  [z.number().positive(), 0, "Limit must be more than 0."],
  [z.string().min(1), "", "Limit must not be empty."],
  [z.string().min(12), "short", "Limit must have at least 12 characters."],
  [z.url(), "nowhere", "Limit must be a web address, such as https://example.com."],
  [z.string(), undefined, "Limit is required."],
  [tagsField, ["a", ".."], "Limit must not be . or .."],
  [z.string().refine(() => false, "Nobody has it."), "a", "Limit: Nobody has it."],
])("what the server has against a field is said in the words of its label (%#)", async (schema, value, words) => {
  const { failure } = await resultOf(() => parse(z.object({ maxThings: schema }), { maxThings: value }));
  expect(inWordsOf("Limit", failure)).toBe(words);
});

test("a message that is a sentence already is left alone", () => {
  expect(inWordsOf("Code", { path: "code", message: "The code is wrong." })).toBe("The code is wrong.");
});
