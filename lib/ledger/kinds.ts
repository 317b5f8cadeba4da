// How code names kinds of entry, so that the compiler checks every name.
import type { Facts } from "./facts";

/** A subject and what happened to it, such as `halt.released`; or `step`. */
export type EntryKind = keyof Facts;

type SubjectOf<Kind> = Kind extends `${infer Subject}.${string}` ? Subject : never;
export type EntrySubject = SubjectOf<EntryKind>;

/** One kind, or with `halt.*` every kind of a subject, those added later included. */
export type KindPattern = EntryKind | `${EntrySubject}.*`;

export type KindsIn<Pattern extends KindPattern> = Pattern extends `${infer Subject}.*`
  ? Extract<EntryKind, `${Subject}.${string}`>
  : Extract<EntryKind, Pattern>;

export const matches = (kind: EntryKind, pattern: KindPattern): boolean =>
  pattern.endsWith("*") ? kind.startsWith(pattern.slice(0, -1)) : kind === pattern;

export const anyOf =
  (...patterns: KindPattern[]) =>
  (kind: EntryKind): boolean =>
    patterns.some((pattern) => matches(kind, pattern));

/** For a Prisma filter, whose own type takes any text. */
export const whereKind = (kind: EntryKind) => ({ kind });
