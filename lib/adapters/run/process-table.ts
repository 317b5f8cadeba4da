// The machine's processes, from /proc where there is one, and otherwise from `ps`.
import { execFileSync } from "node:child_process";
import { readdirSync, readFileSync, readlinkSync } from "node:fs";
import { codeOf } from "@/lib/base/problem";

const MAX_PS_BYTES = 256 * 1024 * 1024;

export interface ProcessRow {
  pid: number;
  parent: number;
  group: number;
  /** In the table's own unit. With the pid it names one process, since pids are used again. */
  startedAt: number;
  /** `waiting` is inside the kernel, where it runs none of its own code. */
  state: "running" | "waiting" | "stopped" | "dead";
}

export interface ProcessTable {
  all(): ProcessRow[];
  one(pid: number): ProcessRow | undefined;
  /** Whether the process was started with this NAME=VALUE in its environment. */
  carries(pid: number, variable: string): boolean;
}

const STATES: Record<string, ProcessRow["state"]> = { T: "stopped", t: "stopped", D: "waiting", Z: "dead", X: "dead" };

/** Empty if the process has gone or is another user's. Any other failure must not read as "gone". */
function readProc(pid: number, file: string): string {
  try {
    return readFileSync(`/proc/${pid}/${file}`, "latin1");
  } catch (error) {
    if (["ENOENT", "ESRCH", "EACCES", "EPERM"].includes(codeOf(error) ?? "")) return "";
    throw error;
  }
}

const procTable: ProcessTable = {
  all: () => readdirSync("/proc").flatMap((name) => (/^\d+$/.test(name) && procTable.one(Number(name))) || []),
  one(pid) {
    const stat = readProc(pid, "stat");
    if (stat === "") return undefined;
    // The name comes first, in brackets, and may hold anything.
    const fields = stat.slice(stat.lastIndexOf(")") + 2).split(" ");
    const [letter = "", parent, group] = fields;
    // A process whose first thread has ended shows as dead while its others work.
    const state = letter === "Z" && Number(fields[17]) > 1 ? "running" : (STATES[letter] ?? "running");
    return { pid, parent: Number(parent), group: Number(group), startedAt: Number(fields[19]), state };
  },
  carries: (pid, variable) => readProc(pid, "environ").split("\0").includes(variable),
};

function ps(...args: string[]): string {
  try {
    const env = { ...process.env, LC_ALL: "C", TZ: "UTC" };
    return execFileSync("/bin/ps", args, { encoding: "latin1", env, maxBuffer: MAX_PS_BYTES, stdio: "pipe" });
  } catch (error) {
    // It ends with 1 when the one process that was asked for has gone.
    if (args.includes("-p") && error instanceof Error && "status" in error && error.status === 1) return "";
    throw error;
  }
}

function psRows(...selection: string[]): ProcessRow[] {
  const columns = ["pid", "ppid", "pgid", "stat", "lstart"].flatMap((name) => ["-o", `${name}=`]);
  const lines = ps(...selection, ...columns).split("\n");
  return lines.filter(Boolean).map((line) => {
    const [pid, parent, group, stat = "", ...started] = line.trim().split(/\s+/);
    const [startedAt, state] = [Date.parse(`${started.join(" ")} UTC`), STATES[stat.charAt(0)] ?? "running"];
    return { pid: Number(pid), parent: Number(parent), group: Number(group), startedAt, state };
  });
}

const SHOW_ENVIRONMENT = { darwin: "-E", linux: "e" }[process.platform as string] ?? "-e";

export const psTable: ProcessTable = {
  all: () => psRows("-A"),
  one: (pid) => psRows("-p", String(pid))[0],
  carries: (pid, variable) =>
    ps(SHOW_ENVIRONMENT, "-ww", "-o", "command=", "-p", String(pid)).split(/\s/).includes(variable),
};

/** Undefined where none can be trusted. In another namespace's /proc, a pid would name the wrong process. */
export function processTable(): ProcessTable | undefined {
  if (process.platform === "win32") return undefined;
  if (process.platform !== "linux") return psTable;
  try {
    return readlinkSync("/proc/self") === String(process.pid) ? procTable : undefined;
  } catch {
    return undefined;
  }
}
