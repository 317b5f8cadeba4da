// Raw SQL, for what Prisma cannot express or runs too slowly. Outside this folder, only store files import it.
import { z } from "zod";
import type { Dialect } from "./dialect";
import type { Parameter, SqlValue } from "./driver";
import type { Db } from "./types";

/** A schema for the rows of each table, generated from prisma/. */
export { TABLES } from "./generated/tables";

const [textCell, numberCell] = [z.string(), z.number()];

function checked<Value>(schema: z.ZodType<Value>, value: unknown): Value {
  const { success, data, error } = schema.safeParse(value);
  if (success) return data;
  throw new Error(`The store holds a row of the wrong shape: ${z.prettifyError(error).replace(/\s+/g, " ")}`);
}

/** A statement, or a part of one. */
export class Sql {
  /** `render` returns the text in a dialect, and adds its parameters to the list. */
  constructor(readonly render: (dialect: Dialect, parameters: Parameter[]) => string) {}

  /** In a transaction it may settle before the database has answered. A failure then fails the commit. */
  run(db: Db): Promise<void> {
    const parameters: Parameter[] = [];
    return db.$statements.change(this.render(db.$traits.name, parameters), parameters);
  }

  /** Make the schema once, outside the function that queries: making one costs more than a query. */
  async rows<Row>(db: Db, schema: z.ZodType<Row>): Promise<Row[]> {
    return (await this.#read(db)).map((row) => checked(schema, row));
  }

  async first<Row>(db: Db, schema: z.ZodType<Row>): Promise<Row | undefined> {
    return (await this.rows(db, schema))[0];
  }

  /** These three read the first column. */
  async texts(db: Db): Promise<string[]> {
    return (await this.#read(db)).map((row) => checked(textCell, Object.values(row)[0]));
  }

  async numbers(db: Db): Promise<number[]> {
    return (await this.#read(db)).map((row) => checked(numberCell, Object.values(row)[0]));
  }

  async count(db: Db): Promise<number> {
    return checked(numberCell, (await this.numbers(db))[0]);
  }

  /** A job that looks every second and seldom finds work asks this first. Prisma would triple the cost of an idle core. */
  async exists(db: Db): Promise<boolean> {
    return (await this.#read(db)).length > 0;
  }

  #read(db: Db): Promise<object[]> {
    const parameters: Parameter[] = [];
    return db.$statements.run(this.render(db.$traits.name, parameters), parameters);
  }
}

/** Each value becomes a parameter, and each other `Sql` becomes part of the text. */
export const sql = (strings: TemplateStringsArray, ...parts: (Sql | SqlValue)[]) =>
  new Sql((dialect, parameters) =>
    strings.reduce((text, next, at) => {
      const part = parts[at - 1] ?? null;
      if (part instanceof Sql) return text + part.render(dialect, parameters) + next;
      parameters.push(part);
      return `${text}?${next}`;
    }),
  );

/** Text from our own source, never from a request or a row. */
export const raw = (text: string) => new Sql(() => text);

export const joined = (parts: Sql[], separator: string) =>
  new Sql((dialect, parameters) => parts.map((part) => part.render(dialect, parameters)).join(separator));

/** `AND "column" = value` for each value that is given. */
export function andEqual(values: Record<string, string | undefined>): Sql {
  const conditions = Object.entries(values).flatMap(([column, value]) =>
    value === undefined ? [] : sql`AND "${raw(column)}" = ${value}`,
  );
  return joined(conditions, " ");
}

/** SQLite plans better for a short list that is spelt out. Empty and longer lists share one statement. */
const MAX_SPELT_OUT = 8;

/** Follows a column, as `IN (…)` would. */
export const among = (values: readonly string[] | readonly number[]) =>
  new Sql((dialect, parameters) => {
    if (dialect === "sqlite" && values.length > 0 && values.length <= MAX_SPELT_OUT) {
      parameters.push(...values);
      return `IN (${values.map(() => "?")})`;
    }
    parameters.push(dialect === "sqlite" ? JSON.stringify(values) : values);
    return dialect === "sqlite" ? "IN (SELECT value FROM json_each(?))" : "= ANY(?)";
  });

const POSITION = new Sql((dialect) => (dialect === "sqlite" ? "instr" : "strpos"));

/** A condition that a column holds the text, in either case, with no character a wildcard. */
export const holdsText = (column: string, text: string) =>
  sql`${POSITION}(lower("${raw(column)}"), lower(${text})) > 0`;

/** The text up to the first `mark`, which it must hold. */
export const textBefore = (text: Sql, mark: string) => sql`substr(${text}, 1, ${POSITION}(${text}, ${mark}) - 1)`;

const inDialects = (forms: Record<Dialect, Sql>) =>
  new Sql((dialect, parameters) => forms[dialect].render(dialect, parameters));

/** The text at a path in stored JSON, or null. The path is from our own source. */
export const textAt = (json: Sql, ...path: string[]) =>
  inDialects({
    sqlite: sql`json_extract(${json}, '$.${raw(path.join("."))}')`,
    postgresql: sql`(${json}::json #>> '{${raw(path.join(","))}}')`,
  });

/** Follows FROM: a row for each text in a stored JSON array, in a column called `value`. */
export const elementsOf = (json: Sql) =>
  inDialects({ sqlite: sql`json_each(${json})`, postgresql: sql`json_array_elements_text(${json}::json)` });

/** An aggregate: the values, as a JSON array. */
export const jsonListOf = (value: Sql) =>
  inDialects({
    sqlite: sql`json_group_array(${value})`,
    postgresql: sql`COALESCE(json_agg(${value})::text, '[]')`,
  });
