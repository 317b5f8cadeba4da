import pg from "pg";
import { CONNECT_WAIT_MS } from "./limits";
import { TLS_PARAMETERS, tlsAttempts } from "./postgresql-tls";

export type ServerSetting = [name: string, value: string];

export interface Address {
  /** The ways to connect, in the order in which to try them. */
  attempts: pg.ClientConfig[];
  schema: string | undefined;
  /** Applied after connecting, since a pooler refuses or drops them at start-up. */
  settings: ServerSetting[];
}

/** The driver would send these at start-up. */
const TIMEOUTS = ["statement_timeout", "lock_timeout", "idle_in_transaction_session_timeout"];

/** `-c name=value` or `--name=value`, where a backslash keeps a space in the value. */
const SETTING_OPTION = /(?<=^|\s)(?:-c\s*|--)([\w.-]+)=((?:\\.|\S)*)/g;

/** Reads CHECKSIX_DATABASE_URL, and the PG* variables for what it leaves out. */
export function readAddress(databaseUrl: string): Address {
  // psql takes these two in a password as they are.
  const url = databaseUrl.replace(/(?<=^\w+:\/\/)[^/@]*@/, (who) => who.replace(/[?#]/g, encodeURIComponent));
  const [place = "", ...query] = url.split("?");
  if (/^\w+:\/\/[^/@]*:[^/@]*\/[^@]*@/.test(place))
    throw new Error("its password has a /. Write that as %2F, or give the password in PGPASSWORD");
  const parameters = new URLSearchParams(query.join("?"));

  const options = parameters.get("options") ?? "";
  const settings: ServerSetting[] = [...parameters].filter(([name]) => TIMEOUTS.includes(name));
  for (const [, name = "", value = ""] of options.matchAll(SETTING_OPTION))
    settings.push([name.replaceAll("-", "_"), value.replace(/\\(.)/g, "$1")]);

  const ours = [...TLS_PARAMETERS, ...TIMEOUTS, "options", "schema"];
  const rest = new URLSearchParams([...parameters].filter(([name]) => !ours.includes(name)));
  const config: pg.ClientConfig = {
    connectionString: `${place}?${rest}`,
    connectionTimeoutMillis: CONNECT_WAIT_MS,
    // Some hosts route by what is left, as with `endpoint=`.
    options: options.replace(SETTING_OPTION, "").trim() || undefined,
  };
  const isLocalSocket = new pg.Client(config).host.startsWith("/");
  return {
    attempts: (isLocalSocket ? [false] : tlsAttempts(parameters)).map((ssl) => ({ ...config, ssl })),
    schema: parameters.get("schema") || undefined,
    settings,
  };
}
