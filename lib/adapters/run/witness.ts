import { spawn } from "node:child_process";
import { constants } from "node:os";
import { createInterface } from "node:readline";
import { SIGNALLED } from "./launch";

const PATIENCE_MS = 1000;

/** `cat` echoes each question. When a signal ends it, the shell prints its status and starts another. */
const SCRIPT = `ulimit -c 0; trap : HUP INT QUIT TERM USR1 USR2 ALRM
until cat; do status=$?; [ $status -gt ${SIGNALLED} ] || exit; echo $status; done`;

/**
 * Ctrl-C reaches the program by itself, and passing it on as well would read as a second one. Node is not told who sent
 * a signal, so an idle `cat` stands in the process group: if that died of it, the signal went to the whole group.
 */
export class Witness {
  readonly #shell = spawn("/bin/sh", ["-c", SCRIPT], { stdio: ["pipe", "pipe", "ignore"] });
  readonly #deaths = new Set<number>();
  readonly #questions = new Map<string, () => void>();
  #asked = 0;

  constructor() {
    this.#shell.on("error", () => {}).stdin.on("error", () => {});
    createInterface(this.#shell.stdout).on("line", (line) => {
      if (line.startsWith("?")) return this.#questions.get(line)?.();
      this.#deaths.add(Number(line) - SIGNALLED);
      // It may have died with a question in hand.
      for (const question of this.#questions.keys()) this.#shell.stdin.write(`${question}\n`);
    });
  }

  get pid(): number | undefined {
    return this.#shell.pid;
  }

  async wasHitBy(signal: NodeJS.Signals): Promise<boolean> {
    if (this.pid === undefined || !this.#shell.stdin.writable) return false;
    const question = `?${++this.#asked}`;
    await new Promise<void>((resolve) => {
      this.#questions.set(question, resolve);
      this.#shell.stdin.write(`${question}\n`);
      setTimeout(resolve, PATIENCE_MS).unref();
    });
    this.#questions.delete(question);
    return this.#deaths.delete(constants.signals[signal]);
  }

  dismiss(): void {
    this.#shell.stdin.end();
  }
}
