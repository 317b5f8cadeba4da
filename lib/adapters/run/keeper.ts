import { type ChildProcess, spawn } from "node:child_process";
import { workerFile } from "@/lib/base/package-root";
import type { Traits } from "./family";

const RESTART_AFTER_MS = 200;

/** The process that kills the program if the wrapper dies. It has a session of its own, out of a group kill's reach. */
export class Keeper {
  #process: ChildProcess | undefined;
  #told = "";
  #dismissed = false;

  constructor(private readonly traits: Traits) {
    // When a container's first process dies, the kernel kills the rest.
    if (process.pid !== 1) this.#start();
  }

  /** Call it when the traits may have changed. */
  update(): void {
    const line = `${JSON.stringify(this.traits)}\n`;
    if (line !== this.#told) this.#process?.stdin?.write(line);
    this.#told = line;
  }

  dismiss(): void {
    this.#dismissed = true;
    this.#process?.kill("SIGKILL");
  }

  #start(): void {
    if (this.#dismissed) return;
    const script = workerFile("keeper");
    const env = {} as NodeJS.ProcessEnv;
    this.#process = spawn(process.execPath, [script], { detached: true, env, stdio: ["pipe", "ignore", "ignore"] });
    this.#process.on("error", () => {}).on("close", () => setTimeout(() => this.#start(), RESTART_AFTER_MS).unref());
    this.#process.stdin?.on("error", () => {});
    this.#told = "";
    this.update();
  }
}
