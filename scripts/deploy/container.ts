// Stands in for a container engine: a folder as the root, with this machine's /usr and /etc in place of Debian's.
import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { bubblewrap } from "./programs";

const MAX_OUTPUT_BYTES = 64 * 1024 ** 2;

export interface Container {
  root: string;
  workdir: string;
  env: Record<string, string>;
  /** As `UID:GID`. */
  user: string;
  command: string[];
  readOnly?: boolean;
  /** By the path inside, the file or folder outside. */
  mounts?: Record<string, string>;
}

export interface Image extends Pick<Container, "root" | "workdir" | "env" | "user"> {
  entrypoint: string[];
  cmd: string[];
  healthcheck: string[];
  volumes: string[];
  port?: number;
}

/** For bubblewrap. The command is process 1, as in a container. */
function sandboxArguments({ root, workdir, env, user, command, readOnly, mounts = {} }: Container): string[] {
  const [uid, gid] = user.split(":");
  const bind = readOnly ? "--ro-bind" : "--bind";
  return [
    ["--bind", root, "/"],
    ["--ro-bind", "/usr", "/usr", "--ro-bind", "/etc", "/etc", "--dev", "/dev", "--proc", "/proc"],
    ["/usr/local", "/etc/passwd", "/etc/group"].flatMap((path) => [bind, join(root, path), path]),
    Object.entries(mounts).flatMap(([inside, outside]) => ["--bind", outside, inside]),
    readOnly ? ["--remount-ro", "/"] : [],
    ["--unshare-pid", "--as-pid-1", "--chdir", workdir, "--clearenv"],
    Object.entries({ HOME: uid === "0" ? "/root" : "/home/node", ...env }).flatMap((pair) => ["--setenv", ...pair]),
    ["setpriv", `--reuid=${uid}`, `--regid=${gid}`, "--clear-groups", ...command],
  ].flat();
}

/** Gives what it printed, and throws unless it succeeds. */
export const runContainer = (container: Container): string =>
  execFileSync(bubblewrap(), sandboxArguments(container), {
    encoding: "utf8",
    stdio: "pipe",
    maxBuffer: MAX_OUTPUT_BYTES,
  }).trim();

export function startContainer(container: Container) {
  const sandbox = spawn(bubblewrap(), sandboxArguments(container), { stdio: ["ignore", "pipe", "pipe"] });
  const exited = once(sandbox, "close").then(([code]): number | null => code);
  let log = "";
  for (const stream of [sandbox.stdout, sandbox.stderr]) {
    stream.setEncoding("utf8").on("data", (text: string) => {
      log += text;
    });
  }
  return {
    log: () => log,
    /** Signals process 1, which is the sandbox's only child. */
    stop(signal: NodeJS.Signals = "SIGTERM") {
      if (sandbox.exitCode !== null) return exited;
      const child = readFileSync(`/proc/${sandbox.pid}/task/${sandbox.pid}/children`, "utf8");
      if (child) process.kill(Number(child), signal);
      return exited;
    },
  };
}
