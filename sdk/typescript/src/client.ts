import { Ballots } from "./ballots.js";
import { discountFreezes } from "./clock.js";
import { ChecksixError } from "./errors.js";
import { Instance } from "./instance.js";
import { labelsOfProcess, newInstanceName } from "./labels.js";
import { Run, type RunOptions } from "./run.js";
import { Transport } from "./transport.js";
import { wrapperFor } from "./wrapper.js";

const DEFAULT_URL = "http://127.0.0.1:4600";
const DEFAULT_PATIENCE_MS = 10_000;

export interface ChecksixOptions {
  /** By default CHECKSIX_URL, or a server on this machine. */
  url?: string;
  /** The agent's key. By default CHECKSIX_KEY. */
  key?: string;
  /** Names this process on halt receipts. By default the host's name and a random suffix. `checksix run` overrides it. */
  instance?: string;
  /** Shown beside the instance, with its host, pid and pod. */
  labels?: Record<string, string>;
  /** How long a request is retried before the run stops with `supervisor_unreachable`. */
  patienceMs?: number;
}

/** One instance of an agent. Keep one for the life of the process. It listens for the kill switch from the start. */
export class Checksix {
  readonly instance: string;
  readonly ballots: Ballots;
  readonly #transport: Transport;
  readonly #instance: Instance;

  constructor(options: ChecksixOptions = {}) {
    const {
      url = process.env.CHECKSIX_URL || DEFAULT_URL,
      key = process.env.CHECKSIX_KEY,
      patienceMs = DEFAULT_PATIENCE_MS,
    } = options;
    if (!key) throw new ChecksixError("Give the agent's key as `key`, or set CHECKSIX_KEY.");
    if (!/^https?:\/\//.test(url) || !URL.canParse(url))
      throw new ChecksixError(`${JSON.stringify(url)} is not an http or https address.`);
    const labels = labelsOfProcess(options.labels);
    const wrapper = wrapperFor(key.trim());
    if (wrapper) discountFreezes();
    this.instance = wrapper?.instance ?? options.instance ?? newInstanceName();
    this.#transport = new Transport(url.replace(/\/+$/, ""), key.trim(), patienceMs);
    this.#instance = new Instance(
      this.#transport,
      this.instance,
      wrapper
        ? {
            transport: new Transport(wrapper.url, key.trim(), patienceMs),
            name: `${process.pid}-${crypto.randomUUID()}`,
            labels,
          }
        : { transport: this.#transport, name: this.instance, labels },
    );
    this.ballots = new Ballots(this.#transport);
  }

  /** A handle for a loop of your own. The run begins with its first step. */
  run(options: RunOptions = {}): Run {
    return new Run(this.#transport, this.#instance, options);
  }

  /** A digest that only this agent's key can make. The adapters mark the agent's own messages with it. */
  sign(text: string): string {
    return this.#transport.sign(text);
  }

  /** Resolves once the kill switch can reach this instance. Steps need not wait for it. */
  ready(): Promise<void> {
    return this.#instance.ready();
  }

  /** Aborts work still in flight, and says goodbye. A program that simply runs out of work does this by itself. */
  close(): Promise<void> {
    return this.#instance.close();
  }
}
