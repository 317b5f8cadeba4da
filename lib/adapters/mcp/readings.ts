// What a server puts before the model other than by a tool: a resource, a prompt, or a request for a completion.
import { hash } from "node:crypto";
import { HaltedError } from "@checksix/sdk";
import { LRUCache } from "lru-cache";
import { newId } from "@/lib/base/ids";
import { textIn } from "@/lib/formats/conversation/content";
import { exact } from "./exact-integers";
import { type GateSettings, MAX_HELD, MAX_HOLD_WAIT_MS, observePieces, whyRefused } from "./gate";

export class Readings {
  /** By the text's digest. Asking again sends the identical step, and so takes the hold up. */
  readonly #held = new LRUCache<string, { run: string; id: string }>({ max: MAX_HELD });

  constructor(
    private readonly settings: GateSettings,
    private readonly currentRun: () => string,
  ) {}

  /** Why the model may not read this, if it may not. */
  async objectionTo(parts: object): Promise<string | undefined> {
    const text = textIn(exact({ ...parts, type: "reading" }));
    const key = hash("sha256", text);
    const step = this.#held.get(key) ?? { run: this.currentRun(), id: newId("read") };
    this.#held.delete(key);
    let [timer, stillHeld]: [NodeJS.Timeout?, string?] = [];
    const run = this.settings.checksix.run({
      id: step.run,
      onHold: ({ review, message }) => {
        timer ??= setTimeout(() => {
          this.#held.set(key, step);
          stillHeld = `Checksix is holding this for review ${review}: ${message} Ask again to take it up.`;
          run.stop(new HaltedError("check_failed", stillHeld));
        }, this.settings.holdWaitMs ?? MAX_HOLD_WAIT_MS);
      },
    });
    try {
      await observePieces(run, step.id, text);
      return undefined;
    } catch (error) {
      return stillHeld ?? whyRefused(error);
    } finally {
      clearTimeout(timer);
      run.end();
    }
  }
}
