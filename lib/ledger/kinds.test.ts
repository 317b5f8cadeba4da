import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { anyOf } from "./kinds";
import { expectKind } from "./leaf";

test("a subject covers its own kinds, and not those of a longer name", () => {
  const kinds = ["drill.ended", "drill_schedule.ended", "halt.started", "halt.released", "step"];
  expect(kinds.filter(anyOf("drill.*", "halt.started"))).toEqual(["drill.ended", "halt.started"]);
});

test("an entry of another kind than expected is named, and not misread", () => {
  const leaf = { v: 1, seq: 7, at: 0, kind: "halt.started", actor: "person:ada" };
  expect(expectKind(leaf, "step", "halt.*")).toBe(leaf);
  expect(() => expectKind(leaf, "step")).toThrow("Entry 7 is halt.started, where the store should have step.");
});

test("the manual lists every kind, and no other", () => {
  const [, declared] = readFileSync("lib/ledger/facts.ts", "utf8").match(/interface Facts \{(.*?)^\}/ms);
  const [, section] = readFileSync("docs/ledger.md", "utf8").match(/^## Kinds of entry$(.*?)^## /ms);
  const listed = [...section.matchAll(/`(\w+)\.\{?([\w,]+)\}?`/g)].flatMap(([, subject, verbs]) =>
    verbs.split(",").map((verb) => `${subject}.${verb}`),
  );
  expect(listed.sort()).toEqual([...declared.matchAll(/^ {2}"([\w.]+)":/gm)].map(([, kind]) => kind).sort());
});
