import pg from "pg";
import type { SqlValue } from "./driver";

export interface Change {
  name: string;
  text: string;
  values: SqlValue[];
}

/** A connection that met an error is closed, so a name in here was prepared in full. */
const preparedOn = new WeakMap<pg.Connection, Set<string>>();

const asText = (value: SqlValue): string | null => (typeof value === "number" ? String(value) : value);

function write(connection: pg.Connection, changes: Change[]): void {
  const prepared = preparedOn.get(connection) ?? new Set();
  preparedOn.set(connection, prepared);
  for (const { name, text, values } of changes) {
    // The driver keeps its own account of the names that it has prepared.
    const statement = `flight ${name}`;
    if (!prepared.has(name)) connection.parse({ name: statement, text, types: [] }, true);
    prepared.add(name);
    connection.bind({ statement, values: values.map(asText) }, true);
    connection.execute(null, true);
  }
  connection.sync();
}

/**
 * Sends statements as one request with one answer. After one fails, PostgreSQL skips the rest, which it does not do
 * for the driver's own queries. Returns the last one's command, and no rows.
 */
export function sendFlight(client: pg.PoolClient, changes: Change[]): Promise<string | undefined> {
  return new Promise((resolve, reject) => {
    let command: string | undefined;
    const query = new pg.Query("", (error) => (error ? reject(error) : resolve(command)));
    client.query(
      Object.assign(query, {
        submit: (connection: pg.Connection) => write(connection, changes),
        handleDataRow() {},
        handleCommandComplete({ text }: { text: string }) {
          command = text;
        },
      }),
    );
  });
}
