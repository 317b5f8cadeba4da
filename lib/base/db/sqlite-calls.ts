// What passes between the main thread and a thread that holds a SQLite connection.
import type { SqlQuery } from "@prisma/driver-adapter-utils";
import { codeOf } from "../problem";
import type { Insertion, Parameter } from "./driver";

export type Query =
  | { do: "run" | "change"; sql: string; values: Parameter[] }
  | { do: "insert"; insertion: Insertion }
  | { do: "queryRaw" | "executeRaw"; query: SqlQuery };

export type Call =
  | Query
  | { do: "open"; dataFolder: string }
  | { do: "begin" }
  | { do: "commit" }
  | { do: "rollback" }
  | { do: "close" };

/** The calls run in order, and the last one gives the answer. Without a `transaction`, each commits by itself. */
export interface Request {
  id: number;
  transaction: number | undefined;
  calls: Call[];
}

type Failure = { name: string; message: string; code: string | undefined; cause: unknown };

export type Answer = { id: number; result?: unknown; failure?: Failure };

/** An error that is posted as it is loses its name and code, by which Prisma and we tell what happened. */
export function failureOf(error: unknown): Failure {
  const { name, message, cause } = error instanceof Error ? error : new Error(String(error));
  return { name, message, cause, code: codeOf(error) };
}

export const errorOf = ({ message, ...fields }: Failure): Error => Object.assign(new Error(message), fields);
