import { Ballots } from "./ballots.js";
import { ChecksixError } from "./errors.js";
import { Run, type RunOptions } from "./run.js";
import { SignalListener } from "./signal.js";
import { Transport } from "./transport.js";

const DEFAULT_URL = "http://127.0.0.1:4600";
const DEFAULT_PATIENCE_MS = 10_000;

export interface ChecksixOptions {
  /** By default CHECKSIX_URL, or a server on this machine. */
  url?: string;
  /** The agent's key. By default CHECKSIX_KEY. */
  key?: string;
  /** Names this process on halt receipts. A random one by default. */
  instance?: string;
  /** How long a request is retried before the run stops with `supervisor_unreachable`. */
  patienceMs?: number;
}

/** One instance of an agent. Keep one for the life of the process, and close it at the end. */
export class Checksix {
  readonly instance: string;
  readonly ballots: Ballots;
  readonly #transport: Transport;
  readonly #listener: SignalListener;

  constructor(options: ChecksixOptions = {}) {
    const environment = globalThis.process?.env ?? {};
    const {
      url = environment.CHECKSIX_URL || DEFAULT_URL,
      key = environment.CHECKSIX_KEY,
      patienceMs = DEFAULT_PATIENCE_MS,
    } = options;
    if (!key) throw new ChecksixError("Give the agent's key as `key`, or set CHECKSIX_KEY.");
    this.instance = options.instance ?? crypto.randomUUID();
    this.#transport = new Transport(url.replace(/\/+$/, ""), key, patienceMs);
    this.#listener = new SignalListener(this.#transport, this.instance);
    this.ballots = new Ballots(this.#transport);
  }

  /** A handle for a loop of your own. The run begins with its first step. */
  run(options: RunOptions = {}): Run {
    return new Run(this.#transport, this.#listener, this.instance, options);
  }

  close(): Promise<void> {
    return this.#listener.close();
  }
}
