import { readJson, writeJson } from "./json.js";
import { pause, type Transport } from "./transport.js";

export interface DrawOptions<Choice extends string> {
  /** The recurring choice. By default `tool`, where the choices are tools' names. */
  point?: string;
  options: readonly { choice: Choice; utility: number }[];
  /** The most utility that may be lost on average, against always taking the best option. */
  maxRegret: number;
  /** The longest timing jitter. 250 ms by default. */
  maxDelayMs?: number;
  /** With `false`, it resolves at once and waiting out `delayMs` is left to you. */
  wait?: boolean;
  id?: string;
}

export interface Draw<Choice extends string = string> {
  id: string;
  point: string;
  choice: Choice;
  probabilities: Record<Choice, number>;
  entropyBits: number;
  /** Whether the entropy is enough for the decision to count as randomized. */
  randomized: boolean;
  delayMs: number;
  seedHash: string;
  nextSeedHash: string;
  /** Give it as the options of the `decide` or `call` that follows the draw. */
  decision: { draw: string; point: string; choice: Choice; options: Choice[] };
}

export interface PeerActionReport {
  peer: string;
  point?: string;
  /** The choice of yours that the peer's action was ready for. */
  anticipates: string;
  /** The id of the decision. By default, the run's next one at that point. */
  decision?: string;
  /** When the peer acted. You need it only to report an action after the decision. */
  at?: Date | number;
  id?: string;
}

export interface RecordedPeerAction {
  id: string;
  seq: number;
  contest: number;
  /** `pending` until its decision is made; then `counted`, or why it does not count. */
  state: "pending" | "counted" | "reaction" | "repeated" | "unjudged";
}

/** RFC 8785, for what `readJson` returns. A large integer stands as its digits. */
function canonical(value: unknown): string {
  if (Array.isArray(value)) return `[${value.map(canonical).join(",")}]`;
  if (typeof value !== "object" || value === null) return writeJson(value);
  const fields = Object.entries(value).sort(([a], [b]) => (a < b ? -1 : 1));
  return `{${fields.map(([key, field]) => `${JSON.stringify(key)}:${canonical(field)}`).join(",")}}`;
}

async function sha256(text: string): Promise<string> {
  const bytes = new Uint8Array(await crypto.subtle.digest("SHA-256", new TextEncoder().encode(text)));
  return Array.from(bytes, (byte) => byte.toString(16).padStart(2, "0")).join("");
}

/** The part of a run that keeps a peer from predicting it. `Run` extends it. */
export abstract class RandomizingRun {
  abstract readonly id: string;
  abstract readonly signal: AbortSignal;
  protected abstract readonly transport: Transport;

  /** Has Checksix choose at random, and waits out the jitter. Until a decision follows it, asking again gives the same draw. */
  async draw<Choice extends string>({ wait = true, ...request }: DrawOptions<Choice>): Promise<Draw<Choice>> {
    const draw = await this.#send<Omit<Draw<Choice>, "decision">>("/v1/draws", request);
    if (wait) await pause(draw.delayMs, this.signal);
    this.signal.throwIfAborted();
    const { id, point, choice, probabilities } = draw;
    return { ...draw, decision: { draw: id, point, choice, options: Object.keys(probabilities) as Choice[] } };
  }

  /** Fixes a decision before you observe. Give what it returns as the options of that `decide` or `call`. */
  async commit(tool: string, args: unknown = {}): Promise<{ commitment: { id: string; nonce: string } }> {
    const nonce = crypto.randomUUID();
    // The digest must be of the arguments as the server will read them.
    const digest = await sha256(canonical(readJson(writeJson({ args, nonce, tool }))));
    const { id } = await this.#send<{ id: string }>("/v1/commitments", { digest });
    return { commitment: { id, nonce } };
  }

  /** Reports what a peer did. Report its misses too, or the evidence will be wrong. */
  peerAction(report: PeerActionReport): Promise<RecordedPeerAction> {
    return this.#send("/v1/peer-actions", report);
  }

  #send<Result>(path: string, fields: object & { id?: string; digest?: string }): Promise<Result> {
    const body = { ...fields, id: fields.id ?? crypto.randomUUID(), run: this.id };
    return this.transport.call("POST", path, { body, signal: this.signal });
  }
}
