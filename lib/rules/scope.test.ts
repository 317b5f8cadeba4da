import { expect, test } from "vitest";
import { agentsIn, covers, extentNow, holdsInGroup, withTagged } from "./scope";

const roster = (tagsOf) => new Map(Object.entries(tagsOf).map(([name, tags]) => [name, { name, tags }]));
const AGENTS = roster({ billing: ["money"], refunds: ["money", "support"], search: [] });

test.each([
  [{ kind: "fleet" }, ["billing", "refunds", "search"], ["billing", "refunds", "search"], true],
  [{ kind: "tag", tag: "money" }, ["billing", "refunds"], ["billing", "refunds"], true],
  [{ kind: "tag", tag: "unused" }, [], [], false],
  [{ kind: "agent", agent: "billing" }, ["billing"], ["billing"], false],
  [{ kind: "run", agent: "billing", run: "one" }, ["billing"], [], false],
])("%j names %j, and covers the whole of %j", (scope, named, whole, asGroup) => {
  const halt = extentNow(scope, AGENTS);
  expect(agentsIn(scope, AGENTS)).toEqual(named);
  expect([...AGENTS.keys()].filter((agent) => covers(halt, [{ agent }]))).toEqual(whole);
  expect(holdsInGroup(halt, "billing")).toBe(asGroup);
});

test("a tag's halt takes in an agent that gains the tag, and keeps one that loses it", () => {
  const halt = withTagged(extentNow({ kind: "tag", tag: "money" }, AGENTS), roster({ billing: [], search: ["money"] }));
  expect(halt.taggedAgents).toEqual(["billing", "refunds", "search"]);
});

test("a run's halt covers its children and its conversation, until either agent is released", () => {
  const halt = { ...extentNow({ kind: "run", agent: "billing", run: "one" }, AGENTS), conversationId: 7 };
  const child = [
    { agent: "search", name: "child" },
    { agent: "billing", name: "one" },
  ];
  expect(covers(halt, child)).toBe(true);
  expect(covers(halt, [{ agent: "billing", name: "two", conversationId: 7 }])).toBe(true);
  expect(covers(halt, [{ agent: "billing", name: "two", conversationId: 8 }])).toBe(false);
  expect(covers(halt, [{ agent: "search", name: "one" }])).toBe(false);
  for (const agent of ["search", "billing"]) expect(covers({ ...halt, releasedAgents: [agent] }, child)).toBe(false);
});
