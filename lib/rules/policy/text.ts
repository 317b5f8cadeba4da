// A policy as text, in JSON or YAML. It needs no checks, so browsers load it too.

import {
  Document,
  isMap,
  isScalar,
  isSeq,
  LineCounter,
  type Node,
  parseDocument,
  type Scalar,
  type YAMLError,
} from "yaml";
import { writeJson } from "@/lib/base/json";
import type { PolicyFault } from "../answers";

export const POLICY_FORMATS = ["yaml", "json"] as const;
type PolicyFormat = (typeof POLICY_FORMATS)[number];

export const MAX_POLICY_BYTES = 1024 * 1024;
/** With this, a policy fits inside any request that carries one. */
const MAX_POLICY_NESTING = 60;

export type Faults = [PolicyFault, ...PolicyFault[]];

export const describeFault = ({ line, column, path, message }: PolicyFault): string =>
  [line && `line ${line}${column ? `, column ${column}` : ""}`, path, message].filter(Boolean).join(": ");

/** Where a field is. Given an offset into the field's text, it gives a column too. */
export type PlaceOf = (keys: readonly PropertyKey[], offset?: number) => Pick<PolicyFault, "line" | "column">;

type ParsedText = { value: unknown; placeOf: PlaceOf; faults?: never } | { faults: Faults };

const EMPTY_POLICY = "The policy is empty. Write {} for one that sets nothing.";
const QUOTE_GLOBS = 'A name that begins with * needs quotes in YAML, as in "*".';
const SYNTAX_ADVICE: Partial<Record<YAMLError["code"], string>> = {
  DUPLICATE_KEY: "This field is given twice. Keep one.",
  MULTIPLE_DOCS: "A second document begins here. There can be only one document.",
  TAB_AS_INDENT: "YAML does not allow tabs as indentation. Use spaces.",
  BAD_ALIAS: QUOTE_GLOBS,
  NON_STRING_KEY: `A field's name must be text. ${QUOTE_GLOBS}`,
};

/** Slips of pasting, which the parser's own words would not name. */
const SLIPS: [RegExp, string][] = [
  [/^\s*```/, "Remove the Markdown fence around it."],
  [/^\s*\/[/*]/, "A comment begins with #, not with a slash."],
  [/\u00A0/, "This line holds a no-break space. Use an ordinary one."],
];

function adviceFor({ code, message }: YAMLError, line = ""): string {
  return SLIPS.find(([sign]) => sign.test(line))?.[1] ?? SYNTAX_ADVICE[code] ?? `Not JSON or YAML: ${message}.`;
}

/** YAML can express things that JSON, and so the ledger, cannot. Only an integer that a double would round stays a bigint. */
function plainData(value: unknown, depth = 1): unknown {
  if (typeof value === "bigint") return Number.isSafeInteger(Number(value)) ? Number(value) : value;
  if (typeof value === "number" && !Number.isFinite(value)) throw new Error("A number is not finite.");
  if (typeof value !== "object" || value === null) return value;
  if (depth > MAX_POLICY_NESTING) throw new Error(`The text nests deeper than ${MAX_POLICY_NESTING} levels.`);
  if (Array.isArray(value)) return value.map((item) => plainData(item, depth + 1));
  return Object.fromEntries(Object.entries(value).map(([key, item]) => [key, plainData(item, depth + 1)]));
}

/** Where the deepest part of the path that exists begins. */
function offsetOf(node: unknown, [key, ...rest]: readonly PropertyKey[]): number | undefined {
  if (key === undefined) return undefined;
  if (isSeq<Node>(node)) {
    const item = node.items[Number(key)];
    return offsetOf(item, rest) ?? item?.range?.[0];
  }
  if (!isMap<Node>(node)) return undefined;
  const pair = node.items.find((item) => isScalar(item.key) && String(item.key.value) === key);
  return offsetOf(pair?.value, rest) ?? pair?.key.range?.[0];
}

/** Where a character of a scalar's value is in the text, which may fold, indent, quote and escape it. */
function offsetWithin(text: string, { value, range, type }: Scalar, offset: number): number {
  const [start = 0, end = 0] = range ?? [];
  let source = text.slice(start, end);
  if (type === "QUOTE_DOUBLE") source = source.replaceAll(/\\./g, (pair) => (/[nrt]/.test(pair) ? "  " : pair));
  // Start past a block's own first line, or the opening quote.
  let at = type?.startsWith("BLOCK") ? source.indexOf("\n") : type === "PLAIN" ? -1 : 0;
  const upToOffset = String(value).slice(0, offset + 1);
  for (const character of upToOffset.replaceAll(/\s/g, "")) at = Math.max(at, source.indexOf(character, at + 1));
  return start + Math.max(0, at);
}

/** JSON is YAML too, so one parser reads both, and finds repeated fields in either. */
export function parsePolicyText(given: string, ifEmpty = EMPTY_POLICY): ParsedText {
  const refuse = (message: string, line?: number): ParsedText => ({ faults: [{ path: "", message, line }] });
  if (given.length > MAX_POLICY_BYTES) return refuse(`The text can be at most ${MAX_POLICY_BYTES} bytes.`);
  const lineCounter = new LineCounter();
  const text = given.replace(/^\uFEFF/, "").replaceAll(/\r\n?/g, "\n");
  const parsed = parseDocument(text, {
    lineCounter,
    prettyErrors: false,
    merge: true,
    stringKeys: true,
    resolveKnownTags: false,
    intAsBigInt: true,
  });
  const lineAt = (offset: number) => Math.max(1, lineCounter.linePos(offset).line);
  // Later errors mostly follow from the first.
  const [error] = [...parsed.errors, ...parsed.warnings];
  if (error) {
    const line = lineAt(error.pos[0]);
    return refuse(adviceFor(error, text.split("\n")[line - 1]), line);
  }
  try {
    const value = plainData(parsed.toJS());
    // A file that was cut short must not pass for a policy that sets nothing.
    if (value === null) return refuse(ifEmpty);
    const placeOf: PlaceOf = (keys, offset) => {
      const node = parsed.getIn(keys, true);
      if (offset === undefined || !isScalar(node)) return { line: lineAt(offsetOf(parsed.contents, keys) ?? 0) };
      const { line, col } = lineCounter.linePos(offsetWithin(text, node, offset));
      return { line, column: col };
    };
    return { value, placeOf };
  } catch (failure) {
    if (failure instanceof ReferenceError) return refuse(`${failure.message}. ${QUOTE_GLOBS}`);
    return refuse(failure instanceof Error ? failure.message : String(failure));
  }
}

export const formatOfText = (text: string): PolicyFormat => (/^\s*\{\s*"/.test(text) ? "json" : "yaml");

/** `sorted` gives one text for one policy, whatever order it was written in. */
export function formatPolicy(document: object, format: PolicyFormat = "yaml", { sorted = false } = {}): string {
  if (format === "json") return `${writeJson(document, 2)}\n`;
  // Quoting what YAML 1.1 would misread, such as `off`, keeps the file right for other tools.
  const options = { sortMapEntries: sorted, aliasDuplicateObjects: false, compat: "yaml-1.1" };
  return new Document(document, options).toString({ lineWidth: 0 });
}
