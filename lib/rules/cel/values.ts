// What a rule's expression works on.
import { type Json, readJson } from "@/lib/base/json";
import type { EarlierCall, Unknown } from "../answers";

/** Any other object is the CEL library's: a timestamp, a duration, a type or bytes. */
export type Value = string | number | bigint | boolean | null | Value[] | Map<Value, Value> | Call | Failure | object;

/** An error as a value, since CEL lets `false && error` be false. `why` never quotes what an agent sent. */
export class Failure {
  constructor(
    /** A function puts off the work until a finding needs it. */
    private readonly wording: string | (() => string),
    /** There was a value, and the rule might have held of it. */
    readonly unknown?: Unknown,
  ) {}

  get why(): string {
    return typeof this.wording === "string" ? this.wording : this.wording();
  }
}

export const isUnknown = (value: Value): boolean => value instanceof Failure && value.unknown !== undefined;

export const UNKNOWN: Record<Unknown, Failure> = {
  masked: new Failure("A value that the rule needs was stored masked, and is no longer known.", "masked"),
  erased: new Failure("A value that the rule needs has been erased.", "erased"),
  notStored: new Failure("A value that the rule needs was not stored, and is no longer known.", "notStored"),
  beyondBound: new Failure("A value that the rule needs lies beyond what is kept of a conversation.", "beyondBound"),
};

/** A list whose start is unknown. One item can still settle `exists` or `all`. */
export class ListEnd extends Failure {
  constructor(readonly items: Value[]) {
    super(UNKNOWN.beyondBound.why, "beyondBound");
  }
}

export class OutOfBudget extends Error {}

/** One evaluation. A unit of cost is about one operator, or 20 ns. */
export class Scope {
  /** The values of variables, by their slots. */
  readonly slots: (Value | Datum)[] = [];
  /** Where it is set, a `filter` or a `map` adds the calls that it takes. */
  taken: Set<Call> | undefined;
  /** By their text: the loops and totals that have been worked out, for any rule. */
  readonly results = new Map<string, Value>();
  /** For narrowing.ts. By list and by path: each item's key there, and the items that were found for a key. */
  readonly indexes = new Map<Value[], Map<string, { keys: (Value | undefined)[]; found: Map<Value, Value[]> }>>();

  constructor(
    public budget: number,
    /** `shown` is what the ledger has, which is all that a finding may quote. */
    readonly view: "sent" | "shown",
    /** May throw. Each text is parsed only once, so a verdict must not depend on that cost. */
    readonly beforeParsing?: (json: JsonText, of: Datum) => void,
  ) {}

  spend(cost: number): void {
    this.budget -= cost;
    if (this.budget < 0) throw new OutOfBudget();
  }
}

/** Text that holds JSON may nest deeper than a step can. */
const MAX_DEPTH = 128;

/** Objects become maps, in which no key is special. Text that holds `mask` is unknown. */
export function fromJson(json: Json | undefined, mask?: string, depth = 0): Value {
  const isMasked = (text: string) => mask !== undefined && text.includes(mask);
  if (typeof json === "string") return isMasked(json) ? UNKNOWN.masked : json;
  if (typeof json !== "object" || json === null) return json ?? null;
  if (depth > MAX_DEPTH) return UNKNOWN.beyondBound;
  if (Array.isArray(json)) return json.map((item) => fromJson(item, mask, depth + 1));
  if (Object.getPrototypeOf(json) !== Object.prototype) return json;
  const keys = Object.keys(json);
  return keys.some(isMasked) ? UNKNOWN.masked : new Map(keys.map((key) => [key, fromJson(json[key], mask, depth + 1)]));
}

/** What is known of a value, as JSON text, which is cheap to keep and to send to another thread. */
export interface Texts {
  sent?: string;
  /** What the ledger has, unless that is known to be `sent`, with the text by which its masks are told. */
  stored?: { text: string; mask: string };
  /** Why the ledger has nothing. */
  gap?: Unknown;
}

export class JsonText {
  /** Once it has been parsed. */
  value: Value | undefined;

  constructor(
    readonly text: string,
    readonly mask?: string,
  ) {}

  parse(): Value {
    this.value = fromJson(readJson(this.text), this.mask);
    return this.value;
  }
}

/** Arguments, an output or a user's message. It is parsed when a rule first reads it. */
export class Datum {
  #sent: JsonText | undefined;
  #shown: JsonText | undefined;

  constructor(public texts: Texts) {
    const { sent, stored, gap } = texts;
    const inLedger = stored && new JsonText(stored.text, stored.mask);
    this.#sent = sent === undefined ? inLedger : new JsonText(sent);
    this.#shown = (stored ?? gap) ? inLedger : this.#sent;
  }

  get size(): number {
    return (this.texts.sent?.length ?? 0) + (this.texts.stored?.text.length ?? 0);
  }

  read(scope: Scope): Value {
    const json = scope.view === "sent" ? this.#sent : this.#shown;
    if (!json) return UNKNOWN[this.texts.gap ?? "notStored"];
    if (json.value !== undefined) return json.value;
    scope.beforeParsing?.(json, this);
    return json.parse();
  }

  forget(): void {
    this.texts = { gap: "beyondBound" };
    this.#sent = undefined;
    this.#shown = undefined;
  }
}

export type CallState = "open" | "ok" | "failed";

/** An item of `calls`. */
export class Call {
  constructor(
    readonly link: EarlierCall,
    readonly args: Datum,
    public state: CallState = "open",
    public output?: Datum,
    /** The position of its latest step. */
    public changedAt = link.seq,
  ) {}

  field(name: Value, scope: Scope): Value | undefined {
    if (name === "tool") return this.link.tool;
    if (name === "state") return this.state;
    if (name === "args") return this.args.read(scope);
    if (name === "output") return this.output ? this.output.read(scope) : null;
    return undefined;
  }
}

/** What a rule can name. */
export interface Variables {
  tool: string;
  args: Datum;
  calls: Call[] | ListEnd;
  user: Datum | string;
  agent: Map<Value, Value> | Failure;
  now: Date;
}

export const VARIABLES = ["tool", "args", "calls", "user", "agent", "now"] as const;
