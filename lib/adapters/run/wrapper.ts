import { constants } from "node:os";
import { setTimeout as sleep } from "node:timers/promises";
import { setupProblem } from "@/lib/base/problem";
import type { Force } from "@/lib/features/kill-switch/halts/acknowledgement";
import type { SignalledHalt } from "@/sdk/typescript/src/signal";
import type { Insiders } from "./insiders";
import { SIGNALLED } from "./launch";
import { type Machine, Program } from "./program";
import { say } from "./say";
import type { Uplink } from "./uplink";
import { Witness } from "./witness";

/** EX_TEMPFAIL: a halt or a lost lease ended the command, or kept it from starting. */
const HALTED = 75;

const TICK_MS = 25;
/** Somebody may send SIGCONT to a frozen program. */
const REFREEZE_EVERY_MS = 250;
/** Between an SDK's `stopped` and SIGTERM, for the program to catch its `HaltedError`. */
const CATCH_MS = 500;
const LAST_LOOK_MS = 1000;
/** For a program to put its terminal in order after Ctrl-Z. */
const SUSPEND_MS = 100;

const ENDING_SIGNALS = ["SIGHUP", "SIGINT", "SIGQUIT", "SIGTERM"] as const;
const OTHER_SIGNALS = ["SIGUSR1", "SIGUSR2", "SIGALRM", "SIGWINCH"] as const;
const SUSPENDING_SIGNALS = ["SIGTSTP", "SIGTTIN"] as const;

export interface Plan {
  command: string[];
  env: NodeJS.ProcessEnv;
  graceMs: number;
  restart: boolean;
}

/** Starts, freezes and ends a program as the signal demands, and tells the server only what it has seen. */
export class Wrapper {
  readonly #witness = new Witness();
  #program: Program | undefined;
  #frozenAtMs: number | undefined;
  /** How the program ended, for each halt that was in force then. */
  #endings = new Map<string, Force>();
  /** A real halt ends the program even if it is released before the next tick. */
  #haltedBy: SignalledHalt | undefined;
  #askedToEnd: NodeJS.Signals | undefined;
  #suspending = false;

  constructor(
    private readonly plan: Plan,
    private readonly machine: Machine,
    private readonly uplink: Uplink,
    private readonly insiders: Insiders,
  ) {
    uplink.on("state", () => {
      this.#haltedBy ??= this.#realHalt;
      this.#answer();
    });
    uplink.on("heartbeat", () => this.#answer());
    for (const signal of [...ENDING_SIGNALS, ...OTHER_SIGNALS]) process.on(signal, () => this.#pass(signal));
    for (const signal of SUSPENDING_SIGNALS) process.on(signal, () => this.#suspend(signal));
  }

  /** Resolves with the exit status. */
  async run(): Promise<number> {
    try {
      for (let started = false; ; started = true) {
        const refusal = await this.#waitToStart(started);
        if (refusal !== undefined) return refusal;
        if (started) say("Starting the program again.");
        const status = await this.#runOnce();
        if (status !== undefined) return status;
        if (!this.plan.restart || this.#askedToEnd) return HALTED;
      }
    } finally {
      this.#witness.dismiss();
    }
  }

  get #realHalt(): SignalledHalt | undefined {
    return this.uplink.halts.find(({ drill }) => !drill);
  }

  /** Why the program must not live, if it must not. */
  get #cause(): string | undefined {
    return this.#haltedBy ? `Halted (${this.#haltedBy.id}): ${this.#haltedBy.reason}` : this.uplink.loss;
  }

  /** Resolves with an exit status if the program is not to start. A drill is always waited out. */
  async #waitToStart(started: boolean): Promise<number | undefined> {
    const { uplink, plan } = this;
    for (let told = false; ; await sleep(TICK_MS)) {
      this.#haltedBy = this.#realHalt;
      if (this.#askedToEnd) return SIGNALLED + constants.signals[this.#askedToEnd];
      if (uplink.refusal && !started) throw setupProblem("refused", uplink.refusal.message);
      const cause = this.#cause;
      if (!cause && uplink.isCurrent && uplink.halts.length === 0) return undefined;
      if (!cause) continue;
      if (!told) say(`${plan.restart ? "Waiting to start" : "Not starting"} the program. ${cause}`);
      told = true;
      if (!plan.restart || uplink.refusal) return HALTED;
    }
  }

  /** Resolves with the program's own status, or with nothing if a halt or a lost lease ended it. */
  async #runOnce(): Promise<number | undefined> {
    const program = new Program(this.plan.command, this.plan.env, this.machine, this.#witness.pid);
    this.#program = program;
    this.insiders.refuse(undefined);
    for (; program.status === undefined && !this.#cause; await sleep(TICK_MS)) this.#followDrills(program);
    this.#frozenAtMs = undefined;
    const cause = this.#cause;
    if (cause) {
      say(`Ending the program. ${cause}`);
      await this.#giveFirstChance(program, cause);
    }
    // Also after an ordinary exit, since what it left behind would be out of the switch's reach.
    const ending = await program.end(this.plan.graceMs);
    if (!cause) await this.#takeLastLook();
    this.#program = undefined;
    this.#endings = new Map(this.uplink.halts.map(({ id }) => [id, ending]));
    this.#answer();
    if (!cause && !this.#cause) return program.status;
    say(ending.ended === "killed" ? "The program was killed." : "The program has exited.");
    return undefined;
  }

  /** A program may learn of a halt from a refused step, and exit before the signal arrives. */
  async #takeLastLook(): Promise<void> {
    this.uplink.reopen();
    await until(() => this.uplink.isCurrent || this.#cause !== undefined, LAST_LOOK_MS);
  }

  async #giveFirstChance(program: Program, cause: string): Promise<void> {
    const { insiders, plan } = this;
    const halt = this.#haltedBy;
    if (!insiders.arePresent) return;
    if (!halt) insiders.refuse(cause);
    program.thaw();
    const hasExited = () => program.status !== undefined;
    const endsAtMs = performance.now() + plan.graceMs / 2;
    await until(() => hasExited() || (halt ? insiders.haveStopped(halt) : !insiders.arePresent), plan.graceMs / 2);
    await until(hasExited, Math.min(CATCH_MS, endsAtMs - performance.now()));
  }

  #followDrills(program: Program): void {
    const wasFrozen = this.#frozenAtMs !== undefined;
    // A watched agent carries on through an outage, in which no release could reach it.
    if (this.uplink.halts.length === 0 || this.uplink.isSilent) {
      if (!this.#suspending) program.thaw();
      if (wasFrozen) say("The drill is over. The program goes on.");
      this.#frozenAtMs = undefined;
    } else if (performance.now() - (this.#frozenAtMs ?? -REFREEZE_EVERY_MS) >= REFREEZE_EVERY_MS && program.freeze()) {
      if (!wasFrozen) say("The program is frozen for a drill.");
      this.#frozenAtMs = performance.now();
      this.#answer();
    }
  }

  /** What fails is sent again at the next heartbeat. */
  #answer(): void {
    const { uplink, insiders } = this;
    for (const halt of uplink.state?.halts ?? []) {
      const answer = halt.runs ? insiders.answerTo(halt) : { ...this.#standingUnder(halt), seq: uplink.seq };
      if (answer) uplink.answer(halt, answer).catch(() => {});
    }
  }

  #standingUnder({ id, drill }: SignalledHalt): Force & { state: "stopping" | "stopped" } {
    if (!this.#program) return { state: "stopped", ...this.#endings.get(id) };
    const isFrozen = drill && this.#frozenAtMs !== undefined;
    return isFrozen
      ? { state: "stopped", frozen: true, descendants: this.#program.descendants }
      : { state: "stopping" };
  }

  async #pass(signal: NodeJS.Signals): Promise<void> {
    const ends = ENDING_SIGNALS.some((ending) => ending === signal);
    // A program that is running may take SIGHUP or SIGINT to mean something else.
    if (ends && (signal === "SIGTERM" || !this.#program || this.#cause)) this.#askedToEnd = signal;
    const sentToGroup = await this.#witness.wasHitBy(signal);
    await this.#program?.pass(signal, sentToGroup);
  }

  /** A suspended wrapper hears no halt, so nothing of the program may run meanwhile. */
  async #suspend(signal: NodeJS.Signals): Promise<void> {
    if (this.#suspending) return;
    this.#suspending = true;
    await this.#program?.pass(signal);
    await sleep(SUSPEND_MS);
    await until(() => this.#program?.freeze() ?? true, LAST_LOOK_MS);
    const suspendedAtMs = performance.now();
    // With no listener the signal stops this process, and the call returns when it is continued.
    process.removeAllListeners(signal).kill(process.pid, signal);
    process.on(signal, () => this.#suspend(signal));
    this.uplink.extendLease(performance.now() - suspendedAtMs);
    this.#suspending = false;
    if (this.#frozenAtMs === undefined) this.#program?.wake();
  }
}

async function until(condition: () => boolean, limitMs: number): Promise<void> {
  const deadline = performance.now() + limitMs;
  while (!condition() && performance.now() < deadline) await sleep(TICK_MS);
}
