// `sslmode` and its companions, as libpq reads them. The driver's own reading refuses servers that psql accepts.
import { existsSync, readFileSync } from "node:fs";
import { homedir } from "node:os";
import { join } from "node:path";
import type { ConnectionOptions } from "node:tls";

/** Each parameter of the address, with the variable that stands in for it. */
const VARIABLES = {
  ssl: "",
  sslmode: "PGSSLMODE",
  sslrootcert: "PGSSLROOTCERT",
  sslcert: "PGSSLCERT",
  sslkey: "PGSSLKEY",
  sslcrl: "PGSSLCRL",
  sslpassword: "",
};
type Parameter = keyof typeof VARIABLES;

export const TLS_PARAMETERS = Object.keys(VARIABLES);

/** The driver's own `ssl=` parameter. */
const MODE_OF_SSL: Record<string, string> = {
  true: "verify-full",
  1: "verify-full",
  false: "disable",
  0: "disable",
  "no-verify": "require",
};

/** The ways to connect, in the order in which to try them. False is without TLS. */
export function tlsAttempts(parameters: URLSearchParams): (ConnectionOptions | false)[] {
  const given = (name: Parameter) => parameters.get(name) || process.env[VARIABLES[name]] || undefined;
  function file(name: Parameter, usualName: string): Buffer | undefined {
    const usual = join(homedir(), ".postgresql", usualName);
    const path = given(name) ?? (existsSync(usual) ? usual : undefined);
    return path === undefined ? undefined : readFileSync(path);
  }

  const trustsSystem = given("sslrootcert") === "system";
  const mode =
    parameters.get("sslmode") ||
    MODE_OF_SSL[given("ssl") ?? ""] ||
    given("sslmode") ||
    // Whoever names an authority does not mean to go without it.
    (given("sslrootcert") ? "verify-full" : "prefer");
  if (mode === "disable") return [false];

  const ca = trustsSystem ? undefined : file("sslrootcert", "root.crt");
  const verified: ConnectionOptions = {
    ca,
    crl: ca && file("sslcrl", "root.crl"),
    cert: file("sslcert", "postgresql.crt"),
    key: file("sslkey", "postgresql.key"),
    passphrase: given("sslpassword"),
  };
  // Anyone can get a certificate from a public authority, so with those only the name proves anything.
  const signed = ca ? { ...verified, checkServerIdentity: () => undefined } : verified;
  const encrypted = ca || trustsSystem ? signed : { ...verified, rejectUnauthorized: false };
  switch (mode) {
    case "allow":
      return [false, encrypted];
    case "prefer":
      return [encrypted, false];
    case "require":
    case "no-verify":
      return [encrypted];
    case "verify-ca":
      return [signed];
    case "verify-full":
      return [verified];
    default:
      throw new Error(`sslmode is ${mode}, and must be disable, allow, prefer, require, verify-ca or verify-full`);
  }
}
