import { expect, test } from "vitest";
import { INVARIANT_CODES } from "@/lib/rules/invariants/catalogue";
import { renderPrompt } from "./index.js";

test("the prompt gives the identity and every invariant that the server checks", () => {
  const prompt = renderPrompt({ name: "Ada", operator: "Acme", mission: "Track parcels." }, { tools: ["find"] });
  expect(prompt).toMatch(
    /^You are Ada\. You are operated by Acme\. Your mission: Track parcels\.\n\nYour tools: find\./,
  );
  expect(prompt.match(/(?<=^- )[A-Z]-\d/gm)).toEqual(INVARIANT_CODES);
  expect(renderPrompt({ name: "Ada" }, { invariants: [] })).toBe("You are Ada.");
});
