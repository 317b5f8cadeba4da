import { isFinal, RequestError } from "./errors.js";

const MAX_STEPS_PER_BATCH = 100;
/** Small enough for the body limit of common proxies. A longer step goes alone. */
const MAX_BATCH_LENGTH = 256 * 1024;

interface Waiting {
  json: string;
  signal: AbortSignal;
  resolve(answer: unknown): void;
  reject(error: unknown): void;
}

type Problem = Pick<RequestError, "status" | "code" | "message" | "layer" | "path">;

const refusalOf = ({ status, code, message, layer, path }: Problem) =>
  new RequestError(status, code, message, layer, path);

function* inBatches(steps: Waiting[]): Generator<Waiting[]> {
  let [batch, length]: [Waiting[], number] = [[], 0];
  for (const step of steps) {
    if (batch.length === MAX_STEPS_PER_BATCH || (batch.length > 0 && length + step.json.length > MAX_BATCH_LENGTH)) {
      yield batch;
      [batch, length] = [[], 0];
    }
    batch.push(step);
    length += step.json.length;
  }
  if (batch.length > 0) yield batch;
}

/** Fires when every step has given up, since one run's halt must not cost another its answer. */
function whenAllAborted(steps: Waiting[]): AbortSignal {
  const all = new AbortController();
  const check = () => steps.every(({ signal }) => signal.aborted) && all.abort();
  for (const { signal } of steps) signal.addEventListener("abort", check);
  return all.signal;
}

/** Puts steps that are sent in one turn of the event loop into one request. Each still waits for its own answer. */
export class Batches {
  readonly #waiting: Waiting[] = [];

  constructor(private readonly post: (json: string, signal: AbortSignal) => Promise<unknown>) {}

  /** One attempt at one step. It settles as a request of its own would. */
  send(json: string, signal: AbortSignal): Promise<unknown> {
    return new Promise((resolve, reject) => {
      signal.addEventListener("abort", () => reject(signal.reason));
      if (this.#waiting.push({ json, signal, resolve, reject }) === 1) setImmediate(() => this.#flush());
    });
  }

  #flush(): void {
    for (const batch of inBatches(this.#waiting.splice(0).filter(({ signal }) => !signal.aborted))) {
      if (batch.length === 1) this.#sendApart(batch);
      else this.#sendTogether(batch);
    }
  }

  #sendApart(steps: Waiting[]): void {
    for (const { json, signal, resolve, reject } of steps) this.post(json, signal).then(resolve, reject);
  }

  async #sendTogether(steps: Waiting[]): Promise<void> {
    try {
      const body = `{"steps":[${steps.map(({ json }) => json).join(",")}]}`;
      const { answers } = (await this.post(body, whenAllAborted(steps))) as { answers: { problem?: Problem }[] };
      if (answers.length !== steps.length) throw new Error("The answers do not match the steps.");
      for (const [index, answer] of answers.entries()) {
        if (answer.problem) steps[index]?.reject(refusalOf(answer.problem));
        else steps[index]?.resolve(answer);
      }
    } catch (error) {
      // One malformed step has the whole batch refused, and the others are not to blame.
      if (isFinal(error)) this.#sendApart(steps);
      else for (const { reject } of steps) reject(error);
    }
  }
}
