import { spawn } from "node:child_process";
import { once } from "node:events";
import { chmodSync, existsSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { delimiter, join } from "node:path";
import { createInterface } from "node:readline";
import { freePort, unprivileged } from "./postgres";

export function findPgBouncer(): string | undefined {
  const folders = ["/usr/sbin", ...(process.env.PATH ?? "").split(delimiter)];
  const program = folders.map((folder) => join(folder, "pgbouncer")).find((path) => existsSync(path));
  if (!program && process.env.CI) throw new Error("PgBouncer is not installed, and CI never skips its tests.");
  return program;
}

/** A PgBouncer with its default settings, on loopback, in front of one database. */
export async function startPgBouncer(program: string, databaseUrl: string, poolMode: string) {
  const { hostname, port: serverPort, username, password } = new URL(databaseUrl);
  const [folder, port] = [mkdtempSync(join(tmpdir(), "checksix-pgbouncer-")), await freePort()];
  chmodSync(folder, 0o755);
  const settings = `[databases]
* = host=${hostname} port=${serverPort || 5432} user=${username} ${password && `password=${password}`}
[pgbouncer]
listen_addr = 127.0.0.1
listen_port = ${port}
unix_socket_dir =
auth_type = any
pool_mode = ${poolMode}
`;
  writeFileSync(join(folder, "pgbouncer.ini"), settings, { mode: 0o644 });
  const child = spawn(program, ["pgbouncer.ini"], { ...unprivileged(), cwd: folder });
  const exited = once(child, "close");
  await new Promise<void>((resolve, reject) => {
    let last = "";
    createInterface({ input: child.stderr }).on("line", (line) => {
      last = line;
      if (line.includes("process up")) resolve();
    });
    exited.then(() => reject(new Error(`PgBouncer did not start: ${last}`)), reject);
  });
  return {
    url: Object.assign(new URL(databaseUrl), { hostname: "127.0.0.1", port }).href,
    async remove() {
      child.kill("SIGKILL");
      await exited;
      rmSync(folder, { recursive: true, force: true });
    },
  };
}
