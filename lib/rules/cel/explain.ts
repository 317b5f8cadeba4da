// Why an expression was not true: follows it down to the part at fault, and notes the values and calls on the way.
import type { ASTNode } from "@marcbachmann/cel-js";
import type { Explanation } from "../answers";
import { type Binding, bindingOf } from "./bindings";
import { type Expression, itemsOf } from "./expression";
import { callOf, childrenOf, nodesIn, operandsOf, sourceOf } from "./language";
import { ARITHMETIC } from "./numbers";
import { readWhole } from "./operations";
import { Call, Failure, isUnknown, ListEnd, type Scope, type Value } from "./values";

const MAX_VALUES = 8;
const MAX_CALLS = 10;
/** Enough for the caller to find all that it must mask in the start that it keeps. */
const MAX_WRITTEN_LENGTH = 1000;

const COST_PER_QUOTED_CHAR = 8;

const IN_PLACE_OF = { masked: "masked", erased: "erased", notStored: "not stored", beyondBound: "no longer kept" };

/** Much like JSON. It stops soon after `room` is used up. */
function written(value: Value, room = MAX_WRITTEN_LENGTH): string {
  if (value instanceof Failure) return `[${value.unknown ? IN_PLACE_OF[value.unknown] : "no value"}]`;
  if (value instanceof Call) return `${value.link.tool}(…)`;
  if (value instanceof Date) return value.toISOString();
  if (typeof value === "string") return JSON.stringify(value.slice(0, room));
  if (!(Array.isArray(value) || value instanceof Map)) return String(value).slice(0, room);
  let text = "";
  for (const [key, item] of value.entries()) {
    if (text.length >= room) break;
    text += `${text && ", "}${value instanceof Map ? `${written(key, room)}: ` : ""}`;
    text += written(item, Math.max(0, room - text.length));
  }
  return value instanceof Map ? `{${text}}` : `[${text}]`;
}

/** The progress of a call of another tool, which is no near miss whatever else it meets. */
const OTHER_TOOL = -1;

const namesTool = (condition: ASTNode): boolean =>
  childrenOf(condition).some((operand) => operand.op === "." && operand.args[1] === "tool");

/** Of results of which none should be anything but `wanted`: the place of the one that spoilt the whole. */
function culpritAmong(results: Value[], wanted: boolean): number {
  const places = [
    results.indexOf(!wanted),
    results.findIndex(isUnknown),
    results.findIndex((result) => result !== wanted),
  ];
  return places.find((place) => place >= 0) ?? -1;
}

/** Each variable is bound in both scopes: `sent` finds the fault, and `shown` gives what may be quoted. */
class Explainer {
  readonly values = new Map<string, string>();
  readonly calls = new Set<Call>();
  failure: Failure | undefined;
  isPartial = false;

  constructor(
    private readonly expression: Expression,
    private readonly sent: Scope,
    private readonly shown: Scope,
  ) {}

  /** For a node that is not `wanted`: the smallest condition that should have been true. */
  blame(node: ASTNode, wanted: boolean): string {
    if (node.op === "!_") return this.blame(node.args, !wanted);
    if (node.op === "&&" || node.op === "||") return this.#blameOperands(operandsOf(node, node.op), wanted, node.op);
    if (node.op === "?:") {
      const [condition, then, otherwise] = node.args;
      const holds = this.#value(condition);
      return typeof holds === "boolean" ? this.blame(holds ? then : otherwise, wanted) : this.blame(condition, true);
    }
    const binding = bindingOf(node);
    if (binding?.macro === "exists" || binding?.macro === "all") return this.#blameItem(node, binding, wanted);
    if (binding?.macro !== "bind") return this.#blameWhole(node, wanted, binding ? [] : childrenOf(node));
    const shown = this.expression.evaluate(this.shown, binding.over);
    return this.#with(binding, this.#noting(binding.over), shown, () => this.blame(binding.body[0], wanted));
  }

  #blameOperands(operands: ASTNode[], wanted: boolean, operator: "&&" | "||"): string {
    if (wanted !== (operator === "&&")) {
      const relevant = operands.filter((operand) => this.#progress(operand, wanted) !== OTHER_TOOL);
      return (relevant.length > 0 ? relevant : operands).map((operand) => this.blame(operand, wanted)).join(" || ");
    }
    const results = operands.map((operand) => this.#value(operand));
    if (results.filter((result) => result !== wanted).length > 1) this.isPartial = true;
    return this.blame(operands[culpritAmong(results, wanted)] as ASTNode, wanted);
  }

  #blameItem(node: ASTNode, binding: Binding, wanted: boolean): string {
    const itemsIn = (scope: Scope) => {
      const range = this.expression.evaluate(scope, binding.over);
      return { range, items: (range instanceof ListEnd ? range.items : itemsOf(scope, range)) ?? [] };
    };
    const [{ range, items }, shown] = [itemsIn(this.sent), itemsIn(this.shown)];
    const at = <Result>(place: number, work: () => Result): Result =>
      this.#with(
        binding,
        items[place] ?? null,
        shown.items.length > 0 ? (shown.items[place] ?? null) : shown.range,
        work,
      );
    const [condition] = binding.body;
    const results = items.map((_item, place) => at(place, () => this.#value(condition)));
    const needsEvery = wanted === (binding.macro === "all");
    let place = needsEvery ? culpritAmong(results, wanted) : results.findLastIndex(isUnknown);
    if (range instanceof Failure && !(needsEvery && results[place] === !wanted)) place = -1;
    else if (!needsEvery && place < 0) {
      // No item would do. The nearest miss is the latest that got furthest through the conditions.
      const progress = items.map((_item, index) => at(index, () => this.#progress(condition, wanted)));
      place = progress.lastIndexOf(progress.reduce((a, b) => Math.max(a, b), 1));
    }
    if (place < 0) return this.#blameWhole(node, wanted, [binding.over]);
    for (const [index, item] of items.entries())
      if (item instanceof Call && (index === place || (needsEvery && results[index] === !wanted))) this.calls.add(item);
    if (wanted || !needsEvery) return at(place, () => this.blame(condition, wanted));
    // One item did all that none may do, so no single condition is at fault.
    at(place, () => this.blame(condition, wanted));
    return `!${sourceOf(node)}`;
  }

  /** For a node that is not `wanted`: how many conditions were met before the first that was not. */
  #progress(node: ASTNode, wanted: boolean): number {
    if (node.op === "!_") return this.#progress(node.args, !wanted);
    if (node.op !== "&&" && node.op !== "||") return namesTool(node) ? OTHER_TOOL : 0;
    const operands = operandsOf(node, node.op);
    const each = operands.map((part) => (this.#value(part) === wanted ? undefined : this.#progress(part, wanted)));
    const unmet = each.filter((progress) => progress !== undefined);
    if (wanted !== (node.op === "&&")) return Math.max(...unmet);
    return unmet.includes(OTHER_TOOL) ? OTHER_TOOL : each.indexOf(unmet[0]) + (unmet[0] ?? 0);
  }

  #blameWhole(node: ASTNode, wanted: boolean, operands: ASTNode[]): string {
    const result = this.#noting(node);
    if (result instanceof Failure && !this.failure?.unknown) this.failure = result;
    for (const operand of node.op === "." || node.op === "id" || node.op === "[]" ? [node] : operands)
      this.#show(operand);
    if (wanted) return sourceOf(node);
    return callOf(node) ? `!${sourceOf(node)}` : `!(${sourceOf(node)})`;
  }

  #show(node: ASTNode): void {
    if (!nodesIn(node).some(({ op }) => op === "id")) return;
    if (ARITHMETIC.some((operator) => operator === node.op)) for (const part of childrenOf(node)) this.#show(part);
    else if (this.values.size >= MAX_VALUES) this.isPartial = true;
    else {
      const value = this.expression.evaluate(this.shown, node);
      const text = written(value);
      if (text.length >= MAX_WRITTEN_LENGTH || readWhole(this.shown, value)) this.isPartial = true;
      this.shown.spend(text.length * COST_PER_QUOTED_CHAR);
      this.values.set(sourceOf(node), text);
    }
  }

  #value(node: ASTNode): Value {
    return this.expression.evaluate(this.sent, node);
  }

  /** Also links to the calls that went into the value. */
  #noting(node: ASTNode): Value {
    this.sent.taken = this.calls;
    const value = this.#value(node);
    this.sent.taken = undefined;
    return value;
  }

  #with<Result>({ name }: Binding, sent: Value, shown: Value, work: () => Result): Result {
    const slot = this.expression.slotOf(name);
    const outer = [this.sent.slots[slot] ?? null, this.shown.slots[slot] ?? null] as const;
    [this.sent.slots[slot], this.shown.slots[slot]] = [sent, shown];
    const result = work();
    [this.sent.slots[slot], this.shown.slots[slot]] = outer;
    return result;
  }
}

/** With `isPartial`, something that the rule rests on could change while all that is shown stays the same. */
export type Explained = Explanation & { isPartial: boolean };

/** `result` is what the expression gave. */
export function explain(expression: Expression, result: Value, sent: Scope, shown: Scope): Explained {
  const explainer = new Explainer(expression, sent, shown);
  const part = explainer.blame(expression.root, true);
  const failure = result instanceof Failure && result.unknown ? result : explainer.failure;
  const isCondition = result === false || result instanceof Failure;
  return {
    part,
    why: isCondition ? failure?.why : "It is neither true nor false.",
    unknown: result instanceof Failure ? result.unknown : undefined,
    values: [...explainer.values].map(([name, value]) => ({ name, value })),
    calls: [...explainer.calls].slice(-MAX_CALLS).map(({ link }) => link),
    isPartial: explainer.isPartial || explainer.calls.size > MAX_CALLS,
  };
}
