import { EventEmitter } from "node:events";
import type { Acknowledgement } from "@/lib/features/kill-switch/halts/acknowledgement";
import { DEFAULT_LEASE_MS } from "@/lib/rules/policy/halt-settings";
import { faultIn, type Labels } from "@/sdk/typescript/src/labels";
import { type Line, listen, type SignalledHalt, type SignalState } from "@/sdk/typescript/src/signal";

const PATIENCE_MS = 3000;

export type Answer = Omit<Acknowledgement, "instance">;

/** The wrapper's signal stream and lease. It emits each `state` and `heartbeat`. */
export class Uplink extends EventEmitter<{ state: []; heartbeat: [] }> {
  /** Undefined until the server has been heard. */
  state: SignalState | undefined;
  /** Why the server will not have this instance. */
  refusal: Error | undefined;
  /** The server has told of every halt up to here. */
  seq = 0;
  /** Whether the present stream has brought a state that can be trusted to be whole. */
  isCurrent = false;
  #heardAtMs = performance.now();
  #stream = new AbortController();
  readonly #sending = new Set<Promise<unknown>>();
  readonly #said = new Map<string, { text: string; sent: Promise<unknown> }>();

  constructor(private readonly line: Line) {
    super();
    this.reopen();
  }

  /** Those that cover the whole program. */
  get halts(): SignalledHalt[] {
    return this.state?.halts.filter(({ runs }) => runs === undefined) ?? [];
  }

  get isSilent(): boolean {
    return performance.now() - this.#heardAtMs >= (this.state?.leaseMs ?? DEFAULT_LEASE_MS);
  }

  /** Why the lease is lost, if it is. A watched agent needs none, once it knows that it is watched. */
  get loss(): string | undefined {
    if (this.refusal) return `Checksix refuses this instance: ${this.refusal.message}`;
    if (this.state?.mode === "watch" || !this.isSilent) return undefined;
    return `Nothing was heard from Checksix at ${this.line.transport.url} for ${(this.state?.leaseMs ?? DEFAULT_LEASE_MS) / 1000} s.`;
  }

  /** For time in which the program could not run either. */
  extendLease(byMs: number): void {
    this.#heardAtMs += byMs;
  }

  /** A new stream begins with the server's present state. */
  reopen(): void {
    this.#stream.abort();
    this.#stream = new AbortController();
    this.isCurrent = false;
    const handlers = {
      state: (state: SignalState) => this.#hear(state),
      heartbeat: (seq: number) => {
        this.#renew(seq);
        this.emit("heartbeat");
      },
      probe: (id: string) => void this.#post(`/v1/probes/${encodeURIComponent(id)}/ack`).catch(() => {}),
      refused: (error: Error) => {
        this.refusal = error;
      },
    };
    listen(this.line, handlers, this.#stream.signal);
  }

  /** Takes on the labels of an SDK inside, where they are new and there is room. */
  addLabels(more: Labels): void {
    const labels = { ...this.line.labels, ...more, ...this.line.labels };
    if (Object.keys(labels).length === Object.keys(this.line.labels).length || faultIn(labels)) return;
    this.line.labels = labels;
    this.reopen();
  }

  /** Sends an answer, unless it was the last one sent. One that failed is sent again by the next call. */
  answer({ id, seq, runs }: SignalledHalt, answer: Answer): Promise<unknown> {
    // A halt that has since been recorded, or has grown, needs an answer that knows of it.
    const text = JSON.stringify([seq, runs, this.seq >= (seq ?? 0), { ...answer, seq: undefined }]);
    const last = this.#said.get(id);
    if (last?.text === text) return last.sent;
    const said = { text, sent: this.#post(`/v1/halts/${encodeURIComponent(id)}/ack`, answer) };
    this.#said.set(id, said);
    said.sent.catch(() => {
      said.text = "";
    });
    return said.sent;
  }

  /** Call it only once the program is gone. */
  async leave(): Promise<void> {
    this.#stream.abort();
    // An answer that came after the goodbye would bring the instance back.
    await Promise.allSettled(this.#sending);
    if (this.state && !this.refusal)
      await this.#post(`/v1/instances/${encodeURIComponent(this.line.name)}/goodbye`, null).catch(() => {});
  }

  #post(path: string, fields: object | null = {}): Promise<unknown> {
    const body = fields ? { ...fields, instance: this.line.name } : {};
    const sent = this.line.transport.call("POST", path, { body, patienceMs: PATIENCE_MS });
    this.#sending.add(sent);
    return sent.finally(() => this.#sending.delete(sent));
  }

  #renew(seq: number): void {
    this.#heardAtMs = performance.now();
    this.seq = seq;
    this.isCurrent = true;
  }

  #hear(state: SignalState): void {
    const isTold = (id: string) => state.halts.some((halt) => halt.id === id);
    // A server that cannot read its store may not know of every halt, so it releases none.
    const kept = state.stale ? (this.state?.halts.filter(({ id }) => !isTold(id)) ?? []) : [];
    this.state = { ...state, halts: [...state.halts, ...kept] };
    this.refusal = undefined;
    if (!state.stale) {
      this.#renew(state.seq);
      for (const id of this.#said.keys()) if (!isTold(id)) this.#said.delete(id);
    }
    this.emit("state");
  }
}
