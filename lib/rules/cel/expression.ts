// Walks the library's syntax tree. Its own evaluator cannot count cost, or tell a value that is unknown from an error.
import type { ASTNode } from "@marcbachmann/cel-js";
import { type Binding, bindingOf, isVariable, outerNodesIn, requirementsOf, toolsReadBy } from "./bindings";
import { callOf, childrenOf, nodesIn, parseExpression, sourceOf } from "./language";
import { narrowing } from "./narrowing";
import {
  asKey,
  fromLibrary,
  functionNamed,
  graverFailure,
  matcher,
  member,
  OPERATORS,
  type Operation,
  someGives,
} from "./operations";
import { Call, Datum, Failure, ListEnd, type Scope, VARIABLES, type Value, type Variables } from "./values";

type Evaluate<Result = Value> = (scope: Scope) => Result;

/** What a loop goes through: a list's items, or a map's keys. */
export function itemsOf(scope: Scope, range: Value): Value[] | undefined {
  if (!(range instanceof Map)) return Array.isArray(range) ? range : undefined;
  scope.spend(range.size);
  return [...range.keys()];
}

/** A rule's `require`, which has passed `expressionFault`, ready to be evaluated many times. */
export class Expression {
  readonly root: ASTNode;
  /** Whether it reads `calls` or `user`. */
  readonly looksBack: boolean;
  readonly readsUser: boolean;
  readonly #toolsRead: string[] | undefined;
  readonly #outer: Set<ASTNode>;
  readonly #names: string[];
  readonly #compiled = new Map<ASTNode, Evaluate>();

  constructor(source: string) {
    this.root = parseExpression(source);
    const nodes = nodesIn(this.root);
    this.readsUser = nodes.some((node) => isVariable(node, "user"));
    this.#toolsRead = toolsReadBy(nodes);
    this.looksBack = this.readsUser || this.#toolsRead?.length !== 0;
    this.#outer = new Set(outerNodesIn(this.root));
    this.#names = [...new Set([...VARIABLES, ...nodes.flatMap((node) => bindingOf(node)?.name ?? [])])];
    this.#of(this.root);
  }

  static enter(scope: Scope, variables: Variables): Scope {
    for (const [slot, name] of VARIABLES.entries()) scope.slots[slot] = variables[name];
    return scope;
  }

  /** False if the call cannot change its result. */
  reads({ link }: Call): boolean {
    return this.#toolsRead?.includes(link.tool) ?? true;
  }

  slotOf(name: string): number {
    return this.#names.indexOf(name);
  }

  /** Of the whole, or of a part whose variables are in the scope. */
  evaluate(scope: Scope, node = this.root): Value {
    return this.#of(node)(scope);
  }

  #of(node: ASTNode): Evaluate {
    const evaluate = this.#compiled.get(node) ?? this.#compile(node);
    this.#compiled.set(node, evaluate);
    return evaluate;
  }

  #condition(node: ASTNode): Evaluate<boolean | Failure> {
    const [evaluate, neither] = [this.#of(node), new Failure(() => `${sourceOf(node)} is neither true nor false.`)];
    return (scope) => {
      const value = evaluate(scope);
      return typeof value === "boolean" || value instanceof Failure ? value : neither;
    };
  }

  #compile(node: ASTNode): Evaluate {
    switch (node.op) {
      case "value":
        return () => node.args;
      case "id":
        return this.#variable(node.args, node);
      case ".":
        return this.#field(node, ...node.args);
      case "[]":
      case ".?":
      case "[?]":
        return this.#apply(node, (scope, holder, key) => member(scope, holder, asKey(key)), "is missing");
      case "&&":
      case "||":
        return this.#logic(node.op === "||", ...node.args);
      case "?:":
        return this.#choice(...node.args);
      case "list":
        return this.#collection(node, (items) => items);
      case "map":
        return this.#collection(node, mapOf);
      case "call":
      case "rcall":
        return this.#shared(node, this.#call(node));
      default:
        return this.#apply(node, OPERATORS[node.op]);
    }
  }

  #variable(name: string, node: ASTNode): Evaluate {
    const slot = this.slotOf(name);
    // The name of a type, such as `string`.
    if (slot < 0) return this.#apply(node, fromLibrary(name));
    return (scope) => {
      const value = scope.slots[slot] ?? null;
      return value instanceof Datum ? value.read(scope) : value;
    };
  }

  #field(node: ASTNode, holder: ASTNode, name: string): Evaluate {
    const [evaluate, missing] = [this.#of(holder), new Failure(() => `${sourceOf(node)} is missing.`)];
    return (scope) => {
      const value = evaluate(scope);
      const found = member(scope, value, name);
      if (found !== undefined) return found;
      return value instanceof Failure ? value : missing;
    };
  }

  #apply(node: ASTNode, operation: Operation, fault = "cannot be worked out from such values"): Evaluate {
    const [first, second, third] = childrenOf(node).map((operand) => this.#of(operand));
    const failure = new Failure(() => `${sourceOf(node)} ${fault}.`);
    return (scope) => {
      const a = first ? first(scope) : null;
      const b = second ? second(scope) : null;
      const c = third ? third(scope) : null;
      if (a instanceof Failure) return b instanceof Failure ? graverFailure(a, b) : a;
      if (b instanceof Failure) return b;
      if (c instanceof Failure) return c;
      scope.spend(1);
      const result = operation(scope, a, b, c);
      return result === undefined ? failure : result;
    };
  }

  /** Either side can settle it, whatever became of the other. */
  #logic(settling: boolean, left: ASTNode, right: ASTNode): Evaluate {
    const [first, second] = [this.#condition(left), this.#condition(right)];
    return (scope) => {
      const a = first(scope);
      if (a === settling) return a;
      scope.spend(1);
      const b = second(scope);
      if (b === settling || typeof a === "boolean") return b;
      return typeof b === "boolean" ? a : graverFailure(a, b);
    };
  }

  #choice(condition: ASTNode, then: ASTNode, otherwise: ASTNode): Evaluate {
    const [test, yes, no] = [this.#condition(condition), this.#of(then), this.#of(otherwise)];
    return (scope) => {
      scope.spend(1);
      const holds = test(scope);
      if (holds instanceof Failure) return holds;
      return holds ? yes(scope) : no(scope);
    };
  }

  #collection(node: ASTNode, make: (items: Value[]) => Value): Evaluate {
    const parts = childrenOf(node).map((part) => this.#of(part));
    return (scope) => {
      scope.spend(1 + parts.length);
      const items = parts.map((part) => part(scope));
      return items.find((item) => item instanceof Failure) ?? make(items);
    };
  }

  /** A loop or a total that lies within no other loop is worked out once for all the rules of a decision. */
  #shared(node: ASTNode, evaluate: Evaluate): Evaluate {
    const goesThroughList = bindingOf(node) !== undefined || callOf(node)?.name === "sum";
    if (!goesThroughList || !this.#outer.has(node)) return evaluate;
    const text = node.input.slice(node.start, node.end);
    return (scope) => {
      // An explanation must see which calls a loop takes.
      const result = (scope.taken ? undefined : scope.results.get(text)) ?? evaluate(scope);
      scope.results.set(text, result);
      return result;
    };
  }

  #call(node: ASTNode): Evaluate {
    const binding = bindingOf(node);
    if (binding) return this.#bind(binding);
    const { name = "", operands = [] } = callOf(node) ?? {};
    const [first, second] = operands;
    if (name === "has" && first?.op === ".") return this.#has(...first.args);
    if (name === "matches") return this.#apply(node, matcher(second?.op === "value" ? String(second.args) : undefined));
    return this.#apply(node, functionNamed(name, operands.length, node.op === "rcall"));
  }

  #has(holder: ASTNode, name: string): Evaluate {
    const evaluate = this.#of(holder);
    const isArgs = (holder.op === "." ? holder.args[1] : holder.args) === "args";
    const unread = new Failure(() => `${sourceOf(holder)} is text, whose fields could not be read.`);
    return (scope) => {
      scope.spend(1);
      const value = evaluate(scope);
      // Plain text, such as a tool's complaint, has no fields. Broken JSON may have them.
      if (typeof value === "string" && (isArgs || value.startsWith("{"))) return unread;
      return value instanceof Failure ? value : member(scope, value, name) !== undefined;
    };
  }

  #bind(binding: Binding): Evaluate {
    const [slot, over] = [this.slotOf(binding.name), this.#of(binding.over)];
    const within = this.#within(binding, slot);
    return (scope) => {
      scope.spend(1);
      const outer = scope.slots[slot] ?? null;
      const result = within(scope, over(scope));
      scope.slots[slot] = outer;
      return result;
    };
  }

  /** Leaves out items that cannot change a loop's result. */
  #narrowing(binding: Binding): (scope: Scope, items: Value[]) => Value[] {
    const sieves = requirementsOf(binding).map(({ path, wanted }) => ({ by: narrowing(path), to: this.#of(wanted) }));
    return (scope, items) => sieves.reduce((left, { by, to }) => by(scope, left, to(scope)), items);
  }

  #within(binding: Binding, slot: number): (scope: Scope, value: Value) => Value {
    const { macro, over } = binding;
    const [first, second] = binding.body;
    const at = <Result>(evaluate: Evaluate<Result>) => {
      return (scope: Scope, item: Value) => {
        scope.spend(1);
        scope.slots[slot] = item;
        return evaluate(scope);
      };
    };
    if (macro === "bind") return at(this.#of(first));
    const narrow = this.#narrowing(binding);
    const noList = new Failure(() => `${sourceOf(over)} is not a list.`);
    const test = at(macro === "map" && !second ? () => true : this.#condition(first));
    if (macro === "exists" || macro === "all") {
      const settling = macro === "exists";
      return (scope, range) => {
        const items = range instanceof ListEnd ? range.items : itemsOf(scope, range);
        const result = items ? someGives(settling, narrow(scope, items), (item) => test(scope, item)) : noList;
        return result !== settling && range instanceof Failure ? range : result;
      };
    }
    const change = macro === "map" ? this.#of(second ?? first) : undefined;
    return (scope, range) => {
      const items = itemsOf(scope, range);
      if (!items) return range instanceof Failure ? range : noList;
      const taken: Value[] = [];
      for (const item of narrow(scope, items)) {
        const passes = test(scope, item);
        if (passes === false) continue;
        if (item instanceof Call) scope.taken?.add(item);
        if (passes !== true) return passes;
        const result = change ? change(scope) : item;
        // An unknown item still has its place in the list.
        if (result instanceof Failure && !result.unknown) return result;
        taken.push(result);
      }
      return macro === "exists_one" ? taken.length === 1 : taken;
    };
  }
}

/** From keys and values in turn. */
const mapOf = (items: Value[]): Value =>
  new Map(items.flatMap((key, at): [Value, Value][] => (at % 2 === 0 ? [[asKey(key), items[at + 1] ?? null]] : [])));
