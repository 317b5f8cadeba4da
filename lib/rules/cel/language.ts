// The library reads an expression, checks its types, and supplies CEL's standard functions.
import { type ASTNode, Environment, type ParseError } from "@marcbachmann/cel-js";
import { closest } from "fastest-levenshtein";
import { RE2JS } from "re2js";
import { ARITHMETIC } from "./numbers";
import { VARIABLES } from "./values";

/** The library only checks the types of these. operations.ts works them out. */
const declared = () => undefined;

const language = new Environment({ homogeneousAggregateLiterals: false })
  .registerType("Call", { fields: { tool: "string", args: "dyn", state: "string", output: "dyn" } })
  .registerVariable("tool", "string")
  .registerVariable("args", "dyn")
  .registerVariable("calls", "list<Call>")
  .registerVariable("user", "string")
  .registerVariable({ name: "agent", schema: { name: "string", tags: "list<string>" } })
  .registerVariable("now", "google.protobuf.Timestamp")
  .registerFunction("list.sum(): dyn", declared)
  .registerFunction("sum(list): dyn", declared)
  .registerFunction("matches(string, string): bool", declared)
  .registerOperator("int == double", declared);
for (const operator of ARITHMETIC) {
  language.registerOperator(`int ${operator} double: double`, declared);
  language.registerOperator(`double ${operator} int: double`, declared);
}

export const parseExpression = (source: string): ASTNode => language.parse(source).ast;

const isNode = (part: unknown): part is ASTNode => typeof part === "object" && part !== null && "op" in part;

export const childrenOf = ({ args }: ASTNode): ASTNode[] => ([args] as unknown[]).flat(3).filter(isNode);

export function nodesIn(root: ASTNode): ASTNode[] {
  const nodes = [root];
  for (const node of nodes) nodes.push(...childrenOf(node));
  return nodes;
}

/** Of a chain such as `a && b && c`. Any other node is its own only operand. */
export const operandsOf = (node: ASTNode, operator: "&&" | "||"): ASTNode[] =>
  node.op === operator ? childrenOf(node).flatMap((child) => operandsOf(child, operator)) : [node];

/** The name and operands of a call. `a.f(b)` is taken as `f(a, b)`. */
export function callOf(node: ASTNode): { name: string; operands: ASTNode[] } | undefined {
  return node.op === "call" || node.op === "rcall" ? { name: node.args[0], operands: childrenOf(node) } : undefined;
}

const TEXTS_AND_COMMENTS = /"(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*'|\/\/.*/g;

/** A node as its author wrote it, on one line. Its range may begin or end within brackets, which are put back. */
export function sourceOf({ input, start, end }: ASTNode): string {
  const text = input.slice(start, end).replace(TEXTS_AND_COMMENTS, (found) => (found.startsWith("//") ? "" : found));
  let [unopened, unclosed] = [0, 0];
  for (const character of text.replace(TEXTS_AND_COMMENTS, "")) {
    if (character === "(") unclosed += 1;
    else if (character === ")" && unclosed > 0) unclosed -= 1;
    else if (character === ")") unopened += 1;
  }
  return "(".repeat(unopened) + text.replace(/\s*\n\s*/g, " ") + ")".repeat(unclosed);
}

export interface ExpressionFault {
  message: string;
  /** Where in the expression it is. */
  offset: number;
}

function wordFault(source: string, { code, summary, range }: Pick<ParseError, "code" | "summary" | "range">): string {
  const name = source.slice(range?.start, range?.end);
  if (code === "unknown_variable")
    return `"${name}" is not a variable. Did you mean "${closest(name, VARIABLES)}"? A rule has ${VARIABLES.join(", ")}.`;
  if (code === "no_such_key")
    return `"${name}" is not a field. A call has tool, args, state and output, and an agent has name and tags.`;
  return `is not valid CEL. ${summary.replace("token: EOF", "end")}.`;
}

function patternFault(node: ASTNode): ExpressionFault | undefined {
  const { name, operands: [, pattern] = [] } = callOf(node) ?? {};
  if (name !== "matches" || pattern?.op !== "value") return undefined;
  try {
    RE2JS.compile(String(pattern.args));
    return undefined;
  } catch (error) {
    const message = `has a pattern that is not RE2, which has no look-around or back-references (${(error as Error).message})`;
    return { message, offset: pattern.start };
  }
}

/** What is wrong with a rule's `require`, as far as can be told without a call. */
export function expressionFault(source: string): ExpressionFault | undefined {
  const { error, type } = language.check(source);
  if (error) {
    const offset = error.range?.start ?? 0;
    return { message: "summary" in error ? wordFault(source, error) : "is not valid CEL.", offset };
  }
  if (type !== "bool" && type !== "dyn") return { message: `must be true or false, and gives ${type}`, offset: 0 };
  return nodesIn(parseExpression(source)).map(patternFault).find(Boolean);
}
