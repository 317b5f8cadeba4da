import { randomBytes } from "node:crypto";
import { setTimeout as sleep } from "node:timers/promises";
import { SECOND_MS } from "@/lib/base/time";
import type { Force } from "@/lib/features/kill-switch/halts/acknowledgement";
import { Family, SWEEP_MS } from "./family";
import { Keeper } from "./keeper";
import { type Launched, launchDirectly, launchUnderReaper } from "./launch";
import type { ProcessRow, ProcessTable } from "./process-table";
import { say } from "./say";

/** With no reaper, an orphan that drops the mark is found only if it was seen while its parent lived. */
const REMEMBER_EVERY_MS = SECOND_MS;
const COMPLAIN_AFTER_MS = 5 * SECOND_MS;

export interface Machine {
  table: ProcessTable;
  reaps: boolean;
}

/** One start of the command. It shares the wrapper's process group, and so its terminal. */
export class Program {
  /** Set once the command's own process has ended. */
  status: number | undefined;
  readonly #family: Family;
  readonly #keeper: Keeper;
  readonly #launched: Launched;
  readonly #remembering: NodeJS.Timeout | undefined;
  /** Only these are thawed. The program may have stopped others itself. */
  readonly #frozen = new Map<number, ProcessRow>();
  #noneLeft: boolean | undefined;

  constructor(
    command: string[],
    environment: NodeJS.ProcessEnv,
    private readonly machine: Machine,
    witness?: number,
  ) {
    const { table, reaps } = machine;
    // A name of its own, so that a wrapper inside this one adds a mark and replaces none.
    const name = `CHECKSIX_MARK_${randomBytes(16).toString("hex")}`;
    const since = table.one(process.pid)?.startedAt ?? Number.POSITIVE_INFINITY;
    this.#family = new Family(table, { mark: `${name}=1`, since, known: {}, witness });
    this.#keeper = new Keeper(this.#family.traits);
    const env = { ...environment, [name]: "1" };
    this.#launched = reaps ? launchUnderReaper(command, env, { [name]: "1" }) : launchDirectly(command, env);
    const { child, status, noneLeft } = this.#launched;
    if (child !== undefined) this.#family.adopt(child);
    if (reaps) this.#family.traits.reaper = child;
    else this.#remembering = setInterval(() => this.#members(), REMEMBER_EVERY_MS);
    this.#keeper.update();
    status.then((code) => {
      this.status = code;
    });
    noneLeft.then((known) => {
      this.#noneLeft = known;
    });
  }

  /** To the command's own process. One that was sent to the wrapper's whole group may have reached it already. */
  async pass(signal: NodeJS.Signals, sentToGroup = false): Promise<void> {
    const pid = await this.#launched.pid;
    const ownGroup = this.machine.table.one(process.pid)?.group;
    const command = this.#members().filter((row) => row.pid === pid && !(sentToGroup && row.group === ownGroup));
    this.#family.signal(command, signal);
  }

  /** Call it until it returns true, which means that none of them can run. */
  freeze(): boolean {
    const awake = this.#members().filter(({ state }) => state !== "stopped");
    const settled = awake.every(({ pid, state }) => state === "waiting" && this.#frozen.has(pid));
    for (const row of awake) this.#frozen.set(row.pid, row);
    const reached = awake.filter((row) => this.#family.signal([row], "SIGSTOP"));
    return settled && reached.length === awake.length;
  }

  /** Children first, so that no shell finds a job of its own stopped. */
  thaw(): void {
    this.#family.signal([...this.#frozen.values()].reverse(), "SIGCONT");
    this.#frozen.clear();
  }

  /** For after Ctrl-Z, which has stopped some of them by itself. */
  wake(): void {
    this.#frozen.clear();
    this.#family.signal(this.#members().reverse(), "SIGCONT");
  }

  get descendants(): Force["descendants"] {
    return this.machine.reaps && this.#noneLeft !== false ? "all" : "found";
  }

  /** Resolves only once they are all gone. */
  async end(graceMs: number): Promise<Force> {
    const members = this.#members();
    this.#family.signal(members, "SIGTERM");
    this.#family.signal(members.reverse(), "SIGCONT");
    const killAtMs = performance.now() + graceMs;
    let [killed, complained] = [false, false];
    while (!(await this.#isGone())) {
      const lateMs = performance.now() - killAtMs;
      if (lateMs >= 0 && this.#family.kill()) killed = true;
      if (lateMs >= COMPLAIN_AFTER_MS && !complained) {
        const pids = this.#members().map(({ pid }) => pid);
        say(`Still waiting for processes that SIGKILL has not ended: ${pids.join(", ") || "they are hidden"}.`);
        complained = true;
      }
      await sleep(SWEEP_MS);
    }
    clearInterval(this.#remembering);
    this.#keeper.dismiss();
    return { ended: killed ? "killed" : "exited", descendants: this.descendants };
  }

  async #isGone(): Promise<boolean> {
    if (this.#noneLeft !== undefined && this.status !== undefined) return this.#family.isGone();
    // A reaper that the program has stopped could never report.
    const { reaper } = this.#family.traits;
    const row = reaper === undefined ? undefined : this.machine.table.one(reaper);
    if (row?.state === "stopped") this.#family.signal([row], "SIGCONT");
    return false;
  }

  #members(): ProcessRow[] {
    const members = this.#family.members();
    this.#keeper.update();
    return members;
  }
}
