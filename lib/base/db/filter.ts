// Narrows every query on its way to the driver, whether Prisma wrote it or a store file did. Each table that the query
// names is shadowed by a WITH clause of the same name, which holds only the rows and columns that may be read.
import type { SqlQuery, SqlResultSet } from "@prisma/driver-adapter-utils";
import { codeOf, Problem } from "@/lib/base/problem";
import type { Dialect } from "./dialect";
import type { Driver, Parameter, Queries } from "./driver";
import { Prisma } from "./generated/sqlite/browser";
import type { PrismaClient } from "./generated/sqlite/client";

/** An `Sql`, in which the stored row is `t`. */
interface Fragment {
  render(dialect: Dialect, parameters: Parameter[]): string;
}

export type Table = Prisma.ModelName;

export interface TableFilter {
  /** Without it, every row. */
  rows?: Fragment;
  /** What stands in place of a stored column. */
  columns?: Record<string, Fragment>;
}

export interface Filter {
  /** A query that names any other table is refused. */
  tables: Partial<Record<Table, TableFilter>>;
  /** Rewrites the text of the result's columns of these names, where SQL could not. */
  masks: Record<string, (text: string) => string>;
}

const TABLE_NAME = new RegExp(`\\b(${Object.keys(Prisma.ModelName).join("|")})\\b`, "g");

const refusal = () => new Problem(403, "forbidden", "This needs a role with no limits.");
const refuseChange = () => Promise.reject(refusal());

/** Prisma passes on an error of its driver as one of its own, with only the code kept. */
export const keepingRefusals = (client: object): object =>
  (client as PrismaClient).$extends({
    query: {
      $allOperations: ({ args, query }) =>
        query(args).catch((error) => Promise.reject(codeOf(error) === "forbidden" ? refusal() : error)),
    },
  });

const columnsOf = (table: Table): string[] => Object.keys(Prisma[`${table}ScalarFieldEnum`]);

function shadowOf(table: Table, { rows, columns = {} }: TableFilter, render: (fragment: Fragment) => string): string {
  const selected = columnsOf(table).map(
    (name) => `${columns[name] ? render(columns[name]) : `t."${name}"`} AS "${name}"`,
  );
  return `SELECT ${selected.join(", ")} FROM "${table}" t${rows ? ` WHERE ${render(rows)}` : ""}`;
}

const argTypeOf = (value: Parameter): SqlQuery["argTypes"][number] => ({
  scalarType: typeof value === "number" ? "int" : "string",
  arity: Array.isArray(value) ? "list" : "scalar",
});

/** Queries that only read, and only what the filter of the moment lets through. */
export function filteredQueries({ alone, traits, connectionInfo }: Driver, currentFilter: () => Filter): Queries {
  const isSqlite = traits.name === "sqlite";
  // A name with its schema is never shadowed. So the query's names lose theirs, and the filter's gain it.
  const schema = isSqlite ? "`main`." : `"${connectionInfo?.schemaName ?? "public"}".`;
  const withoutSchema = (query: string) => query.replaceAll(schema, "");
  const withSchema = (shadow: string) =>
    shadow.replaceAll(/\b(FROM|JOIN) "(?=[A-Z])/g, (_, word) => `${word} ${schema}"`);

  function shadowsFor(query: string, { tables }: Filter) {
    if (!/^\s*SELECT\b/.test(query)) throw refusal();
    const parameters: Parameter[] = [];
    const shadows = [...new Set(query.match(TABLE_NAME) as Table[] | null)].map((table) => {
      const filter = tables[table];
      if (!filter) throw refusal();
      const shadow = shadowOf(table, filter, (fragment) => fragment.render(traits.name, parameters));
      return `"${table}" AS NOT MATERIALIZED (${withSchema(shadow)})`;
    });
    return { clause: shadows.length > 0 ? `WITH ${shadows.join(", ")} ` : "", parameters };
  }

  const masked = ({ masks }: Filter, column: string, cell: unknown): unknown =>
    typeof cell === "string" && Object.hasOwn(masks, column) ? masks[column]?.(cell) : cell;

  async function run(query: string, values: Parameter[]): Promise<object[]> {
    const filter = currentFilter();
    const { clause, parameters } = shadowsFor(query, filter);
    const rows = await alone.run(clause + withoutSchema(query), [...parameters, ...values]);
    return rows.map((row) =>
      Object.fromEntries(Object.entries(row).map(([column, cell]) => [column, masked(filter, column, cell)])),
    );
  }

  async function queryRaw({ sql, args, argTypes }: SqlQuery): Promise<SqlResultSet> {
    const filter = currentFilter();
    const { clause, parameters } = shadowsFor(sql, filter);
    // Prisma numbers PostgreSQL's parameters itself, so ours come after its own.
    let position = args.length;
    const numbered = isSqlite ? clause : clause.replaceAll("?", () => `$${++position}`);
    const inOrder = <Item>(ours: Item[], its: Item[]) => (isSqlite ? [...ours, ...its] : [...its, ...ours]);
    const result = await alone.queryRaw({
      sql: numbered + withoutSchema(sql),
      args: inOrder<unknown>(parameters, args),
      argTypes: inOrder(parameters.map(argTypeOf), argTypes),
    });
    const rows = result.rows.map((row) => row.map((cell, at) => masked(filter, result.columnNames[at] ?? "", cell)));
    return { ...result, rows };
  }

  return { run, queryRaw, change: refuseChange, insert: refuseChange, executeRaw: refuseChange };
}
