// The macros that bind a variable, and what a loop's condition says of the items that can matter to it.
import type { ASTNode } from "@marcbachmann/cel-js";
import { childrenOf, nodesIn, operandsOf } from "./language";

const LOOPS = ["exists", "all", "exists_one", "filter", "map"];

/** A macro that gives `name` a value within `body`: that of `over` in `cel.bind`, and each of its items in a loop. */
export interface Binding {
  macro: string;
  name: string;
  over: ASTNode;
  body: [ASTNode, ASTNode?];
}

export function bindingOf(node: ASTNode): Binding | undefined {
  if (node.op !== "rcall") return undefined;
  const [macro, receiver, [variable, first, second]] = node.args;
  if (variable?.op !== "id" || !first) return undefined;
  if (macro === "bind" && second) return { macro, name: variable.args, over: first, body: [second] };
  return LOOPS.includes(macro) ? { macro, name: variable.args, over: receiver, body: [first, second] } : undefined;
}

export const isVariable = (node: ASTNode, name: string): boolean => node.op === "id" && node.args === name;

/** A node and those within it, but for the bodies of macros. None of them can read a variable that a macro binds. */
export function outerNodesIn(node: ASTNode): ASTNode[] {
  const binding = bindingOf(node);
  return [node, ...(binding ? [binding.over] : childrenOf(node)).flatMap(outerNodesIn)];
}

/** `c.args.order` is the path `args`, `order` from `c`. */
function pathFrom(name: string, node: ASTNode): string[] | undefined {
  if (node.op !== ".") return isVariable(node, name) ? [] : undefined;
  return pathFrom(name, node.args[0])?.concat(node.args[1]);
}

/** An item whose value at `path` is not `wanted` cannot change the loop's result. */
export interface Requirement {
  path: string[];
  /** The same for every item, and with no loop of its own. */
  wanted: ASTNode;
}

/** Such as both halves of `c.tool == 'refund' && c.args.order == args.order`. The shortest paths come first. */
export function requirementsOf({ macro, name, body: [condition, second] }: Binding): Requirement[] {
  if (macro === "bind" || (macro === "map" && !second)) return [];
  const [junction, comparison] = macro === "all" ? (["||", "!="] as const) : (["&&", "=="] as const);
  const isFixed = (node: ASTNode) => !nodesIn(node).some((part) => isVariable(part, name) || bindingOf(part));
  return operandsOf(condition, junction)
    .flatMap((operand) => {
      const sides = operand.op === comparison ? childrenOf(operand) : [];
      const [path, wanted] = [sides.map((side) => pathFrom(name, side)).find(Boolean), sides.find(isFixed)];
      return path && wanted ? { path, wanted } : [];
    })
    .sort((a, b) => a.path.length - b.path.length);
}

/** The tools whose calls can matter to an expression with these nodes. Undefined if any can. */
export function toolsReadBy(nodes: ASTNode[]): string[] | undefined {
  const tools = nodes.flatMap((node) => {
    const binding = bindingOf(node);
    const requirements = binding && isVariable(binding.over, "calls") ? requirementsOf(binding) : [];
    const { wanted } = requirements.find(({ path }) => path.join(".") === "tool") ?? {};
    return wanted?.op === "value" ? String(wanted.args) : [];
  });
  return tools.length === nodes.filter((node) => isVariable(node, "calls")).length ? tools : undefined;
}
