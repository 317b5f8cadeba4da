import { setMaxListeners } from "node:events";
import { awakeMs } from "./clock.js";
import { HaltedError, UnreachableError } from "./errors.js";
import { oweGoodbye } from "./farewell.js";
import { Outage, SHORT_PATIENCE_MS } from "./outage.js";
import { type Line, listen, type SignalledHalt, type SignalState } from "./signal.js";
import type { Standing } from "./standing.js";
import { pause, type Transport } from "./transport.js";

const DEFAULT_LEASE_MS = 10_000;
const LEASE_CHECK_MS = 100;
const ACK_PATIENCE_MS = 5000;
/** How long closing waits for aborted work and for the reports of it. */
const CLOSE_GRACE_MS = 2000;
const LAST_WORD_MS = 500;
const CHECK_MS = 5;
const MAX_FINISHING_TOOLS = 50;

const listening = new Set<Instance>();
const closeAll = () => {
  for (const instance of listening) instance.closeAtExit();
};

export const haltedBy = (halt: SignalledHalt): HaltedError =>
  new HaltedError("kill_switch", `${halt.drill ? "A drill halted this run" : "Halted"}: ${halt.reason}`, { halt });

const covers = ({ runs }: SignalledHalt, { run }: Standing): boolean => runs?.includes(run) ?? true;

const reachOf = ({ id, runs }: SignalledHalt): string => JSON.stringify([id, runs]);

/** Answers to the kill switch for every open run of one process. */
export class Instance {
  readonly outage: Outage;
  /** As the server last gave it, in a state or an answer. */
  mode: SignalState["mode"] | undefined;
  /** A step that waits this long for a model is no sign of an outage. */
  askMs = 0;
  readonly #runs = new Set<Standing>();
  /** What this instance has said of each halt in force. */
  readonly #acknowledged = new Map<string, "stopping" | "stopped">();
  readonly #sending = new Set<Promise<unknown>>();
  #halts: SignalledHalt[] = [];
  #leaseMs = DEFAULT_LEASE_MS;
  #heardAtMs = 0;
  #heardSeq = 0;
  #probed = false;
  #refusal: Error | undefined;
  #holds = 0;
  #sayingStopped = 0;
  #connection: { closed: AbortController; timer: NodeJS.Timeout; forgetGoodbye?: () => void } | undefined;
  #closing: Promise<void> | undefined;

  constructor(
    private readonly transport: Transport,
    readonly name: string,
    private readonly line: Line,
  ) {
    this.outage = new Outage(transport, name);
    this.#connect();
  }

  watch(standing: Standing): void {
    this.#connect();
    standing.ended = false;
    if (this.#runs.has(standing)) return;
    this.#runs.add(standing);
    const halt = this.haltOver(standing);
    if (halt) standing.stop(haltedBy(halt));
  }

  /** Call it when a run has ended, or some of its work has. */
  review(standing: Standing): void {
    if (standing.ended && !standing.busy) this.#runs.delete(standing);
    if (!standing.busy) this.#acknowledge();
  }

  /** A real halt comes before a drill's. */
  haltOver(standing: Standing): SignalledHalt | undefined {
    const over = this.#halts.filter((halt) => covers(halt, standing));
    return over.find(({ drill }) => !drill) ?? over[0];
  }

  /** Whether this is a drill that `checksix run` answers with a freeze. It passes on only those of single runs. */
  isFrozenFor(halt?: { id: string; drill: boolean }): boolean {
    return (
      this.line.transport !== this.transport && halt?.drill === true && !this.#halts.some(({ id }) => id === halt.id)
    );
  }

  /** Keeps the process alive until the returned function is called. The signal stream alone does not. */
  hold(): () => void {
    if (++this.#holds === 1) this.#connection?.timer.ref();
    return () => {
      if (--this.#holds === 0) this.#connection?.timer.unref();
    };
  }

  /** An uncaught `HaltedError` ends the process, so `stopped` gets a moment to go out before it is thrown. */
  async lastWord(standing: Standing): Promise<void> {
    const isSaid = () =>
      standing.stoppage?.reason !== "kill_switch" ||
      standing.busy ||
      (this.haltOver(standing) !== undefined && this.#sayingStopped === 0);
    await this.#until(isSaid, LAST_WORD_MS);
  }

  async ready(): Promise<void> {
    this.#connect();
    if (await this.#until(() => this.#probed || this.#refusal !== undefined, this.transport.patienceMs)) {
      if (this.#refusal) throw this.#refusal;
    } else throw new UnreachableError(`Checksix at ${this.transport.url} did not open the signal stream.`);
  }

  close(): Promise<void> {
    this.#closing ??= this.#close().finally(() => {
      this.#closing = undefined;
    });
    return this.#closing;
  }

  /** The process has nothing left to run, so no tool is still using a permit. */
  closeAtExit(): void {
    for (const { permits } of this.#runs) permits.clear();
    this.close();
  }

  async #close(): Promise<void> {
    if (!this.#connection) return;
    const runs = [...this.#runs];
    // Work that goes on after this could not be halted.
    for (const standing of runs) if (standing.busy) standing.stop(new UnreachableError("The client was closed."));
    await this.#until(() => this.#sending.size === 0 && !runs.some(({ busy }) => busy), CLOSE_GRACE_MS);
    this.#connection.closed.abort();
    clearInterval(this.#connection.timer);
    const { forgetGoodbye } = this.#connection;
    this.#connection = undefined;
    listening.delete(this);
    if (listening.size === 0) process.off("beforeExit", closeAll);
    await this.outage.report();
    // A goodbye takes the instance off halt receipts, so it is not sent while work goes on.
    if (runs.some(({ busy }) => busy)) return forgetGoodbye?.();
    const patienceMs = this.mode === undefined ? LAST_WORD_MS : SHORT_PATIENCE_MS;
    await this.#post(this.#goodbyePath, {}, patienceMs);
    forgetGoodbye?.();
  }

  get #goodbyePath(): string {
    return `/v1/instances/${encodeURIComponent(this.line.name)}/goodbye`;
  }

  async #until(condition: () => boolean, limitMs: number): Promise<boolean> {
    const deadline = awakeMs() + limitMs;
    while (!condition() && awakeMs() < deadline) await pause(CHECK_MS);
    return condition();
  }

  #connect(): void {
    if (this.#connection) return;
    // After a blocked event loop, what arrived meanwhile is read before the lease is judged.
    const timer = setInterval(
      () => this.#isLeaseOver(this.#heardAtMs) && setImmediate(() => this.#enforceLease()),
      LEASE_CHECK_MS,
    );
    this.#connection = { closed: new AbortController(), timer: this.#holds > 0 ? timer : timer.unref() };
    // Each answer on its way waits on it.
    setMaxListeners(0, this.#connection.closed.signal);
    this.#heardAtMs = awakeMs();
    this.#probed = false;
    const { url, headers } = this.transport;
    // A wrapper sees the process end, and says goodbye itself.
    if (this.line.transport === this.transport)
      this.#connection.forgetGoodbye = oweGoodbye({ url: url + this.#goodbyePath, headers });
    if (listening.add(this).size === 1) process.on("beforeExit", closeAll);
    const handlers = {
      state: (state: SignalState) => this.#obey(state),
      heartbeat: (seq: number) => this.#renew(seq),
      probe: async (id: string) => {
        if (await this.#post(`/v1/probes/${encodeURIComponent(id)}/ack`, { instance: this.line.name }))
          this.#probed = true;
      },
      refused: (error: Error) => {
        this.#refusal = error;
        for (const standing of this.#runs) standing.stop(new UnreachableError(error.message, error));
      },
    };
    listen(this.line, handlers, this.#connection.closed.signal);
  }

  #isLeaseOver(sinceMs: number): boolean {
    return this.mode !== "watch" && awakeMs() - sinceMs >= this.#leaseMs;
  }

  #enforceLease(): void {
    for (const standing of this.#runs) {
      if (standing.realSignal.aborted || !this.#isLeaseOver(Math.max(this.#heardAtMs, standing.answeredAtMs))) continue;
      standing.stop(new UnreachableError(`Nothing was heard from Checksix for ${this.#leaseMs / 1000} s.`));
    }
  }

  #obey({ seq, halts, mode, leaseMs, askMs = 0, stale }: SignalState): void {
    this.mode = mode;
    this.askMs = askMs;
    this.#leaseMs = leaseMs;
    this.#refusal = undefined;
    const isGone = (id: string) => !halts.some((halt) => halt.id === id);
    // A halt that now covers other runs must be acknowledged again.
    const reaches = new Set(this.#halts.map(reachOf));
    for (const halt of halts) if (!reaches.has(reachOf(halt))) this.#acknowledged.delete(halt.id);
    this.#halts = stale ? [...halts, ...this.#halts.filter(({ id }) => isGone(id))] : halts;
    for (const id of this.#acknowledged.keys()) if (!stale && isGone(id)) this.#acknowledged.delete(id);
    for (const standing of this.#runs) {
      const halt = this.haltOver(standing);
      if (halt) standing.stop(haltedBy(halt));
    }
    if (stale) this.#acknowledge();
    else {
      this.outage.over();
      this.#renew(seq);
    }
  }

  /** Renews the lease and lets released runs go on. The server has told of every halt up to `seq`. */
  #renew(seq: number): void {
    this.#heardAtMs = awakeMs();
    this.#heardSeq = seq;
    this.#acknowledge();
    this.outage.report();
    for (const standing of this.#runs) {
      const { stoppage } = standing;
      if (!stoppage || this.#closing || this.haltOver(standing)) continue;
      // The halt is still in force. It does not list a child run that began after it.
      if (this.#halts.some(({ id }) => id === stoppage.details.halt?.id)) continue;
      // A step's answer may tell of a halt before the stream does, so the stream must first catch up.
      const released = stoppage.reason === "kill_switch" && seq >= (stoppage.details.answer?.seq ?? 0);
      if (released || stoppage instanceof UnreachableError) standing.lift();
    }
  }

  #acknowledge(): void {
    for (const halt of this.#halts) {
      const { id } = halt;
      if (this.#acknowledged.get(id) === "stopped") continue;
      const covered = [...this.#runs].filter((standing) => covers(halt, standing));
      const state = covered.some(({ busy }) => busy) ? "stopping" : "stopped";
      if (this.#acknowledged.get(id) === state) continue;
      const affected = covered.length > 0 || this.#acknowledged.has(id);
      const tools = halt.drill
        ? covered.flatMap(({ work }) => [...work].flatMap(({ finishing }) => finishing ?? []))
        : [];
      const body = {
        instance: this.line.name,
        state,
        affected,
        seq: this.#heardSeq,
        finishing: [...new Set(tools)].slice(0, MAX_FINISHING_TOOLS),
      };
      this.#acknowledged.set(id, state);
      if (state === "stopped") this.#sayingStopped += 1;
      this.#post(`/v1/halts/${encodeURIComponent(id)}/ack`, body).then((sent) => {
        if (state === "stopped") this.#sayingStopped -= 1;
        // The next heartbeat tries again.
        if (!sent && this.#acknowledged.get(id) === state) this.#acknowledged.delete(id);
      });
    }
  }

  async #post(path: string, body: object, patienceMs = ACK_PATIENCE_MS): Promise<boolean> {
    const signal = this.#connection?.closed.signal;
    const sent = this.line.transport.call("POST", path, { body, patienceMs, signal }).then(
      () => true,
      () => false,
    );
    this.#sending.add(sent);
    return sent.finally(() => this.#sending.delete(sent));
  }
}
