import { setupProblem } from "@/lib/base/problem";
import { type Labels, newInstanceName } from "@/sdk/typescript/src/labels";
import { Transport } from "@/sdk/typescript/src/transport";
import { digestOf } from "@/sdk/typescript/src/wrapper";
import { Insiders } from "./insiders";
import { canReap } from "./launch";
import { processTable } from "./process-table";
import { say } from "./say";
import { Uplink } from "./uplink";
import { Wrapper } from "./wrapper";

export interface RunSettings {
  url: string;
  key: string;
  instance?: string;
  labels: Labels;
  graceMs: number;
  restart: boolean;
}

/** Runs a command under the kill switch, and resolves with the exit status. */
export async function runCommand(command: string[], settings: RunSettings): Promise<number> {
  const { url, key, instance = newInstanceName(), labels, graceMs, restart } = settings;
  const table = processTable();
  if (!table) {
    const mend = process.platform === "win32" ? "Use WSL or a Linux container." : "Mount this container's own /proc.";
    throw setupProblem("no_process_table", `A program's descendants cannot be found here. ${mend}`);
  }
  const machine = { table, reaps: canReap() };
  if (process.pid === 1 && !machine.reaps)
    say("Without Perl, orphans that exit stay as zombies. Install it, or give the container an init.");
  const uplink = new Uplink({ transport: new Transport(url.replace(/\/+$/, ""), key, 0), name: instance, labels });
  const insiders = new Insiders(uplink, table, key);
  const CHECKSIX_WRAPPER = JSON.stringify({ url: await insiders.listen(), instance, keyDigest: digestOf(key) });
  const env = { ...process.env, CHECKSIX_WRAPPER };
  // If this throws, the process ends with no goodbye, and the keeper kills the program.
  const status = await new Wrapper({ command, env, graceMs, restart }, machine, uplink, insiders)
    .run()
    .finally(() => insiders.close());
  await uplink.leave();
  return status;
}
