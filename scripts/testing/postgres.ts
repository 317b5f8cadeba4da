import { execFileSync } from "node:child_process";
import { once } from "node:events";
import { chownSync, existsSync, mkdtempSync, readdirSync, rmSync, writeFileSync } from "node:fs";
import { type AddressInfo, createServer } from "node:net";
import { tmpdir } from "node:os";
import { delimiter, join } from "node:path";
import { TEST_POSTGRES } from "@/lib/testing/databases";

const DEBIAN_VERSIONS = "/usr/lib/postgresql";

export function findPostgres(): string | undefined {
  const debian = existsSync(DEBIAN_VERSIONS)
    ? readdirSync(DEBIAN_VERSIONS).map((version) => join(DEBIAN_VERSIONS, version, "bin"))
    : [];
  const folders = [...debian.reverse(), ...(process.env.PATH ?? "").split(delimiter)];
  return folders.find((folder) =>
    ["initdb", "pg_ctl", "postgres"].every((program) => existsSync(join(folder, program))),
  );
}

export async function freePort(): Promise<number> {
  const server = createServer().listen(0, "127.0.0.1");
  await once(server, "listening");
  const { port } = server.address() as AddressInfo;
  await once(server.close(), "close");
  return port;
}

/** PostgreSQL and PgBouncer refuse to run as root. */
export function unprivileged(): { uid: number; gid: number } | undefined {
  if (process.getuid?.() !== 0) return undefined;
  const id = (flag: string) => Number(execFileSync("id", [flag, "nobody"], { encoding: "utf8" }));
  return { uid: id("-u"), gid: id("-g") };
}

/** A server of its own, on loopback and in a temporary folder. Tests that never crash the machine can do without syncing. */
export async function startPostgres(programs: string, { sync = false, files = {} as Record<string, string> } = {}) {
  const folder = mkdtempSync(join(tmpdir(), "checksix-postgres-"));
  const user = unprivileged();
  if (user) chownSync(folder, user.uid, user.gid);
  const run = (program: string, ...args: string[]) =>
    execFileSync(join(programs, program), ["-D", folder, ...args], { ...user, cwd: folder, stdio: "pipe" });
  const port = await freePort();
  const options = `-p ${port} -c listen_addresses=127.0.0.1 -c unix_socket_directories= -c max_connections=200 -c fsync=${sync ? "on" : "off"}`;
  const start = () => void run("pg_ctl", "-w", "-l", join(folder, "log"), "-o", options, "start");
  const crash = () => void run("pg_ctl", "-w", "-m", "immediate", "stop");
  run("initdb", "-U", "checksix", "-A", "trust", "-E", "UTF8", "--locale=C", "--no-sync");
  for (const [name, text] of Object.entries(files)) {
    writeFileSync(join(folder, name), `${text}\n`, { mode: 0o600 });
    if (user) chownSync(join(folder, name), user.uid, user.gid);
  }
  start();
  return {
    url: `postgresql://checksix@127.0.0.1:${port}/postgres`,
    start,
    crash,
    remove() {
      if (existsSync(join(folder, "postmaster.pid"))) crash();
      rmSync(folder, { recursive: true, force: true });
    },
  };
}

/** Gives tests a server, unless they were given one. Call what it returns when they are over. */
export async function providePostgres(): Promise<(() => void) | undefined> {
  if (process.env[TEST_POSTGRES]) return undefined;
  const programs = findPostgres();
  if (!programs) {
    if (process.env.CI) throw new Error("PostgreSQL is not installed, and CI never skips its tests.");
    return () => console.warn(`Skipped the PostgreSQL tests: install PostgreSQL, or set ${TEST_POSTGRES}.`);
  }
  const postgres = await startPostgres(programs);
  process.env[TEST_POSTGRES] = postgres.url;
  return postgres.remove;
}
