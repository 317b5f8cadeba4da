import { type EventStream, eventFrame, HEARTBEAT_MS } from "@/lib/base/event-stream";
import { Problem } from "@/lib/base/problem";
import type { Core, Job, Service } from "@/lib/features/core";
import type { PersonCaller } from "@/lib/features/fleet/people/caller";
import { credentialsView, stillStands } from "@/lib/features/fleet/people/credentials-view";
import { HEALTHY_HEAD_AGE_MS } from "@/lib/features/health";

const MAX_FEED_READERS = 1000;

/** Tells open screens that there is something new to fetch. */
class ChangeFeed {
  readonly #readers = new Map<EventStream, PersonCaller>();
  #sent = { frame: "", atMs: 0 };

  constructor(private readonly core: Core) {
    core.stopping.addEventListener("abort", () => {
      for (const stream of this.#readers.keys()) stream.close();
    });
  }

  add(person: PersonCaller, open: () => EventStream): void {
    if (this.#readers.size >= MAX_FEED_READERS)
      throw new Problem(503, "overloaded", "Too many screens are open.", { retryAfterSeconds: 5 });
    const stream = open();
    this.#readers.set(stream, person);
    stream.onClose(() => this.#readers.delete(stream));
    stream.send(this.#frame());
  }

  async publish(): Promise<void> {
    const { writer } = this.core;
    // Silence makes every screen say that it is stale, which is true of a core that cannot read its store.
    if (this.#readers.size === 0 || writer.headAgeMs > HEALTHY_HEAD_AGE_MS) return;
    const frame = this.#frame();
    if (frame === this.#sent.frame && performance.now() - this.#sent.atMs < HEARTBEAT_MS) return;
    this.#sent = { frame, atMs: performance.now() };
    const credentials = await writer.view(credentialsView);
    for (const [stream, person] of this.#readers) {
      if (stillStands(credentials, person, this.core.now())) stream.send(frame);
      else stream.close();
    }
  }

  #frame(): string {
    return eventFrame("change", {
      seq: this.core.writer.size,
      rolledUpTo: this.core.rolledUpTo,
      touches: this.core.touches,
    });
  }
}

export const changeFeed: Service<ChangeFeed> = { create: (core) => new ChangeFeed(core) };

export const publishChanges: Job = {
  name: "change-feed",
  whenFailing: "Open screens are not told of changes",
  everyMs: 100,
  run: (core) => core.service(changeFeed).publish(),
};
