import { among, andEqual, holdsText, joined, type Sql, sql, TABLES } from "@/lib/base/db/sql";
import type { Db } from "@/lib/base/db/types";
import { NOTABLE, sizesWhere } from "@/lib/ledger/entry-store";

export type Search = Partial<
  Record<"agent" | "person" | "kind" | "stage" | "outcome" | "reason" | "layer" | "text", string>
> & {
  runIds?: number[];
  /** Set if only notable entries can match, so that their index serves. */
  notable: boolean;
};

/** From `start` up to but not including `before`. */
export type Window = { start: number; before: number; limit: number };

const byOrAbout = (person: string): Sql =>
  sql`("actor" ${among([`person:${person}`, `local:${person}`])}
    OR (("kind" LIKE 'person.%' OR "kind" LIKE 'token.%') AND ${holdsText("leaf", `"person":${JSON.stringify(person)}`)}))`;

function newest(search: Search, { start, before, limit }: Window): Sql {
  const { agent, person, kind, stage, outcome, reason, layer, text, runIds, notable } = search;
  const all = [sql`"seq" >= ${start} AND "seq" < ${before} ${andEqual({ agent, stage, outcome, reason })}`];
  if (person !== undefined) all.push(byOrAbout(person));
  if (kind !== undefined) all.push(sql`("kind" = ${kind} OR "kind" LIKE ${`${kind}.%`})`);
  // Quotes inside a leaf's strings are escaped, so only the field itself can match.
  if (layer !== undefined) all.push(holdsText("leaf", `"layer":"${layer}"`));
  if (runIds) all.push(sql`"runId" ${among(runIds)}`);
  if (notable) all.push(NOTABLE);
  if (text !== undefined) {
    const asStored = JSON.stringify(text).slice(1, -1);
    all.push(sql`(${holdsText("content", asStored)} OR ${holdsText("leaf", asStored)})`);
  }
  return sql`${joined(all, " AND ")} ORDER BY "seq" DESC LIMIT ${limit}`;
}

const foundRow = TABLES.Entry.pick({ seq: true, leaf: true });

export const newestMatching = (db: Db, search: Search, window: Window) =>
  sql`SELECT "seq", "leaf" FROM "Entry" WHERE ${newest(search, window)}`.rows(db, foundRow);

/** Of the entries whose text the search would read. */
export const sizesToSearch = (db: Db, search: Search, window: Window) =>
  sizesWhere(db, newest({ ...search, text: undefined }, window));
