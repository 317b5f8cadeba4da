// Checked by tsc and never run. A line marked as an error fails the check if it starts to compile.

import { expectTypeOf } from "vitest";
import { kindIn } from "./entry-store";
import { anyOf, whereKind } from "./kinds";
import { expectKind, isKind, type Leaf } from "./leaf";
import type { Cache, View } from "./memory";
import type { Tx } from "./transaction";

declare const tx: Tx;
declare const leaf: Leaf;
const actor = "person:ada";

// Appending

tx.append({ kind: "halt.released", actor, facts: { id: "halt_1", whole: true } });
tx.append({ kind: "probe.requested", actor });
// @ts-expect-error A misspelt kind.
tx.append({ kind: "halt.relased", actor, facts: { id: "halt_1", whole: true } });
// @ts-expect-error A misspelt fact.
tx.append({ kind: "halt.released", actor, facts: { id: "halt_1", hole: true } });
// @ts-expect-error A fact of the wrong type.
tx.append({ kind: "halt.released", actor, facts: { id: "halt_1", whole: "yes" } });
// @ts-expect-error No facts, where the kind has some.
tx.append({ kind: "halt.released", actor });
// @ts-expect-error Facts, where the kind has none.
tx.append({ kind: "probe.requested", actor, facts: { id: "halt_1" } });
// @ts-expect-error Another kind's fact.
tx.append({ kind: "halt.released", actor, facts: { id: "halt_1", whole: true, count: 1 } });
// @ts-expect-error A step that names no run.
tx.append({ kind: "step", actor, agent: "ada", stage: "act", outcome: "proceed" });
// @ts-expect-error The ledger gives the position.
tx.append({ kind: "probe.requested", actor, seq: 1 });

const [spelt, misspelt] = [
  { version: 2, restores: 1 },
  { version: 2, restored: 1 },
];
tx.append({ kind: "policy.saved", actor, facts: spelt });
// @ts-expect-error A misspelt optional fact, in a variable.
tx.append({ kind: "policy.saved", actor, facts: misspelt });
// @ts-expect-error The same, in a spread.
tx.append({ kind: "policy.saved", actor, facts: { ...misspelt } });
// @ts-expect-error A misspelt field, in a spread.
tx.append({ kind: "probe.requested", actor, ...{ agnet: "ada" } });

// Reading

if (leaf.kind === "halt.released") expectTypeOf(leaf.facts.whole).toEqualTypeOf<boolean>();
if (leaf.kind === "step") expectTypeOf(leaf.runId).toEqualTypeOf<number>();
if (isKind(leaf, "halt.*")) expectTypeOf(leaf.facts.id).toEqualTypeOf<string>();
expectTypeOf(expectKind(leaf, "content.expired").facts.upTo).toEqualTypeOf<number>();
// @ts-expect-error A misspelt kind.
expectTypeOf(leaf.kind === "halt.relased");
// @ts-expect-error A fact, before the kind is known.
expectTypeOf(leaf.facts?.id);
// @ts-expect-error A fact that only some kinds of the subject have.
expectTypeOf(expectKind(leaf, "halt.*").facts.whole);

// Views, caches and filters

expectTypeOf(anyOf("halt.started", "agent.*")).toExtend<View<void>["changedBy"]>();
// @ts-expect-error A misspelt kind.
anyOf("halt.stared");
// @ts-expect-error A misspelt subject.
anyOf("halts.*");
// @ts-expect-error A misspelt kind.
expectTypeOf<Cache<void>["survives"]>((_, kinds) => !kinds.includes("instance.retried"));
// @ts-expect-error A misspelt kind.
kindIn("step", "permit.lasped");
// @ts-expect-error A misspelt kind.
whereKind("steps");
