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
  /** By tool, the list that was last narrowed to its calls. Many rules ask for the same. */
  readonly narrowed = new Map<string, { from: Value[]; to: Value[] }>();

  constructor(
    public budget: number,
    /** `shown` is what the ledger has, which is all that a finding may quote. */
    readonly view: "sent" | "shown",
    /** Each value is parsed only once, so a verdict must not depend on this cost. */
    readonly paysForParsing: boolean,
  ) {}

  spend(cost: number): void {
    this.budget -= cost;
    if (this.budget < 0) throw new OutOfBudget();
  }
}

/** Text that holds JSON may nest deeper than a step can. */
const MAX_DEPTH = 128;
const COST_PER_PARSED_CHAR = 4;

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

/** Arguments, an output or a user's message. It is parsed when a rule first reads it. */
export class Datum {
  #sent: Value | undefined;
  #stored: Value | undefined;

  constructor(public texts: Texts) {}

  get size(): number {
    return (this.texts.sent?.length ?? 0) + (this.texts.stored?.text.length ?? 0);
  }

  /** How many of its texts have been parsed. */
  get parsings(): number {
    return Number(this.#sent !== undefined) + Number(this.#stored !== undefined);
  }

  read(scope: Scope): Value {
    const { sent, stored, gap } = this.texts;
    if (sent !== undefined && (scope.view === "sent" || !(stored ?? gap))) {
      if (this.#sent === undefined) this.#sent = parsed(scope, sent);
      return this.#sent;
    }
    if (!stored) return UNKNOWN[gap ?? "notStored"];
    if (this.#stored === undefined) this.#stored = parsed(scope, stored.text, stored.mask);
    return this.#stored;
  }

  forget(): void {
    this.texts = { gap: "beyondBound" };
    this.#sent = undefined;
    this.#stored = undefined;
  }
}

function parsed(scope: Scope, text: string, mask?: string): Value {
  if (scope.paysForParsing) scope.spend(text.length * COST_PER_PARSED_CHAR);
  return fromJson(readJson(text), mask);
}

export type CallState = "open" | "ok" | "failed";

/** An item of `calls`. */
export class Call {
  constructor(
    readonly link: EarlierCall,
    readonly args: Datum,
    public state: CallState = "open",
    public output?: Datum,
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
