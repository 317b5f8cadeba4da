// The built command line, run as a user would run it.
import { type ChildProcess, spawn } from "node:child_process";
import { once } from "node:events";
import { join } from "node:path";
import { PACKAGE_ROOT } from "@/lib/base/package-root";

export const CLI_PATH = join(PACKAGE_ROOT, "bin", "checksix.js");

interface Running {
  child: ChildProcess;
  output: { stdout: string; stderr: string };
  exited: Promise<number | null>;
}

/** Starts Node with none of the caller's own CHECKSIX_ settings. */
export function startNode(args: string[], env: Record<string, string> = {}, input?: string | Buffer): Running {
  const inherited = Object.fromEntries(Object.entries(process.env).filter(([name]) => !name.startsWith("CHECKSIX_")));
  const child = spawn(process.execPath, args, { env: { ...(inherited as NodeJS.ProcessEnv), ...env } });
  const output = { stdout: "", stderr: "" };
  for (const name of ["stdout", "stderr"] as const) {
    child[name].setEncoding("utf8").on("data", (text: string) => {
      output[name] += text;
    });
  }
  child.stdin.on("error", () => {}).end(input);
  return { child, output, exited: once(child, "close").then(([code]) => code) };
}

export async function runCli(args: string[], env?: Record<string, string>, input?: string | Buffer) {
  const { output, exited } = startNode([CLI_PATH, ...args], env, input);
  return { code: await exited, ...output };
}

interface ServerProcess extends Running {
  url: string;
  port: number;
  stop(signal?: NodeJS.Signals): Promise<number | null>;
}

export async function spawnServer(
  env: Record<string, string>,
  { port = 0, dashboard = false, cli = CLI_PATH } = {},
): Promise<ServerProcess> {
  const running = startNode([cli, "serve", "--port", String(port), ...(dashboard ? [] : ["--no-dashboard"])], env);
  const { child, output, exited } = running;
  const url = await new Promise<string>((resolve, reject) => {
    const look = () => {
      const found = /"url":"([^"]+)"/.exec(output.stderr)?.[1];
      if (found && output.stdout.includes("serving on")) resolve(found);
    };
    child.stdout?.on("data", look);
    child.stderr?.on("data", look);
    exited.then((code) => reject(new Error(`The server exited with ${code}: ${output.stderr}`)));
  });
  const stop = (signal: NodeJS.Signals = "SIGTERM") => {
    child.kill(signal);
    return exited;
  };
  return { ...running, url, port: Number(new URL(url).port), stop };
}
