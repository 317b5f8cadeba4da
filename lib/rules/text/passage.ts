// A field of a step as one text, so that every check and the mask share one scan of it.
import { z } from "zod";
import { type Json, type JsonObject, textOf } from "@/lib/base/json";
import { findPatterns } from "./patterns";
import { findPersonalData } from "./personal-data";
import { inPlainForms } from "./plain-forms";
import { findSecrets, type Secret } from "./secrets";
import { lastAtMost, maskSpans, outermost, type Span } from "./spans";

const MAX_PATH_PART_LENGTH = 100;

/** Where a finding points. A span counts UTF-16 code units in `textOf` the value at the path. */
export type Locus = { path?: string; span?: Span };

export type Sensitive = Secret;
type Path = { parent?: Path; part: string | number };
/** A key, or a value that is no object or array. */
type Piece = { text: string; path: Path; isKey: boolean };

/** A key stands before its value, as in `password: …`, since the name often tells what a value is. */
const KEY_END = ": ";
const VALUE_END = "\n";

function flatten(value: Json | undefined, path: Path, pieces: Piece[]): Piece[] {
  if (Array.isArray(value)) for (const [part, item] of value.entries()) flatten(item, { parent: path, part }, pieces);
  else if (typeof value === "object" && value !== null) {
    for (const part of Object.keys(value)) {
      const inner = { parent: path, part };
      pieces.push({ text: part, path: inner, isKey: true });
      flatten(value[part], inner, pieces);
    }
  } else pieces.push({ text: textOf(value), path, isKey: false });
  return pieces;
}

/** Follows the order of `flatten`. */
function rebuild(value: Json | undefined, next: () => string): Json | undefined {
  if (Array.isArray(value)) return value.map((item) => rebuild(item, next) ?? null);
  if (typeof value !== "object" || value === null) {
    const text = next();
    return text === textOf(value) ? value : text;
  }
  const fields = new Map<string, Json | undefined>();
  for (const item of Object.values(value)) {
    const key = next();
    // Two keys may have the same mask.
    fields.set(fields.has(key) ? `${key}#${fields.size}` : key, rebuild(item, next));
  }
  return Object.fromEntries(fields) as JsonObject;
}

/** Tools often return JSON as text. Its `\n` must part words, and keep its length. */
const blankEscapes = (text: string): string =>
  text.includes("\\") ? text.replaceAll("\\n", " \n").replaceAll(/\\[rt]/g, "  ") : text;

/** All that scanning reads of a policy. */
export type OwnPatterns = { patterns?: { secret?: string[]; pii?: string[] } };

const custom = (patterns: string[] | undefined, text: string): Sensitive[] =>
  findPatterns(patterns, text).map((span) => ({ kind: "custom", ...span }));

export class Passage {
  /** What the checks read. */
  readonly text: string;
  readonly #exact: string;
  readonly #pieces: Piece[];
  readonly #starts: number[] = [];
  #secrets: Sensitive[] | undefined;
  #personalData: Sensitive[] | undefined;

  constructor(
    readonly field: string,
    readonly value: Json,
    readonly policy: OwnPatterns,
  ) {
    this.#pieces = flatten(value, { part: field }, []);
    // Adding text to text would keep two more objects for each piece.
    const parts: string[] = [];
    let length = 0;
    for (const { text, isKey } of this.#pieces) {
      const end = isKey ? KEY_END : VALUE_END;
      this.#starts.push(length);
      parts.push(text, end);
      length += text.length + end.length;
    }
    parts.pop();
    const text = parts.join("");
    this.#exact = text;
    this.text = blankEscapes(text);
  }

  get secrets(): Sensitive[] {
    const startsValue = (position: number) => this.#starts[lastAtMost(this.#starts, position)] === position;
    this.#secrets ??= outermost(
      findSecrets(this.text, startsValue).concat(this.#matches(this.policy.patterns?.secret)),
    );
    return this.#secrets;
  }

  get personalData(): Sensitive[] {
    this.#personalData ??= outermost(this.#matches(this.policy.patterns?.pii).concat(findPersonalData(this.text)));
    return this.#personalData;
  }

  /** The values in it, without their keys. */
  get values(): (Span & { text: string })[] {
    return this.#pieces.flatMap(({ text, isKey }, index) => {
      const start = this.#starts[index] ?? 0;
      return isKey ? [] : [{ text, start, end: start + text.length }];
    });
  }

  /** Turns a span of `text` into the path of one value, and a span within that value. */
  locate({ start, end }: Span): Locus {
    const index = lastAtMost(this.#starts, start);
    const [piece, offset = 0] = [this.#pieces[index], this.#starts[index]];
    if (!piece) return { path: this.field };
    const parts: (string | number)[] = [];
    for (let at = piece.path; at.parent; at = at.parent) parts.unshift(at.part);
    const path = pathOf(this.field, parts, this.policy);
    return piece.isKey
      ? { path }
      : { path, span: { start: start - offset, end: Math.min(end - offset, piece.text.length) } };
  }

  /** The value with these spans of `text` hidden. A number that is hidden becomes text. */
  masked(spans: Span[]): Json {
    if (spans.length === 0) return this.value;
    const text = maskSpans(this.#exact, spans);
    let index = 0;
    const next = () => {
      const start = this.#starts[index] ?? 0;
      return text.slice(start, start + (this.#pieces[index++]?.text.length ?? 0));
    };
    return rebuild(this.value, next) ?? null;
  }

  #matches(patterns: string[] | undefined): Sensitive[] {
    if (!patterns) return [];
    return [...new Set([this.#exact, inPlainForms(this.#exact)])].flatMap((text) => custom(patterns, text));
  }
}

/** Safe to put in a finding: secrets and personal data are hidden. */
export function maskSensitive(text: string, policy: OwnPatterns): string {
  const { secrets, personalData } = new Passage("", text, policy);
  return maskSpans(text, secrets.concat(personalData));
}

/** Keys come from the agent, so they may hold anything. */
export function pathOf(field: string, parts: (string | number)[], policy: OwnPatterns): string {
  const isPlain = (part: string) => !policy.patterns && /^[a-z_]{0,19}$/i.test(part);
  const safe = parts.map((part) =>
    typeof part === "number" || isPlain(part) ? part : maskSensitive(part, policy).slice(0, MAX_PATH_PART_LENGTH),
  );
  return z.core.toDotPath([field, ...safe]);
}
