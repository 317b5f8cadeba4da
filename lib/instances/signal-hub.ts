import type { AgentCaller } from "@/lib/access/caller";
import { credentialsView, stillStands } from "@/lib/access/credentials-view";
import { rosterView } from "@/lib/agents/roster";
import { type EventStream, eventFrame, HEARTBEAT_MS } from "@/lib/common/event-stream";
import type { Core, Service } from "@/lib/core/core";
import { haltsView } from "@/lib/halts/in-force";
import { signalStateOf } from "./signal-state";

/** A heartbeat promises that no halt is being missed, which only a core that can read its store knows. */
export const MAX_HEAD_AGE_MS = 1000;

interface Listener {
  caller: AgentCaller;
  instance: string;
  stream: EventStream;
  /** The last state sent, without its position. */
  sent?: string;
}

/** The signal streams that are open on this core. */
class SignalHub {
  readonly #listeners = new Set<Listener>();
  #refreshing: Promise<void> = Promise.resolve();

  constructor(private readonly core: Core) {
    core.writer.on("change", ({ kinds }) => {
      if (kinds.some((kind) => [haltsView, rosterView, credentialsView].some((view) => view.changedBy(kind))))
        this.#refresh();
    });
    const heartbeat = setInterval(() => this.#refresh(this.#listeners, { beat: true }), HEARTBEAT_MS);
    core.stopping.addEventListener("abort", () => {
      clearInterval(heartbeat);
      for (const { stream } of this.#listeners) stream.close();
    });
  }

  add(listener: Listener): void {
    this.#listeners.add(listener);
    listener.stream.onClose(() => this.#listeners.delete(listener));
    this.#refresh([listener]);
  }

  /** One at a time, so that an older state never follows a newer one. */
  #refresh(listeners: Iterable<Listener> = this.#listeners, { beat = false } = {}): void {
    this.#refreshing = this.#refreshing
      .then(() => this.#send(listeners, beat))
      .catch((error) => this.core.log.error({ err: error }, "The signal could not be sent"));
  }

  async #send(listeners: Iterable<Listener>, beat: boolean): Promise<void> {
    const { writer } = this.core;
    const seq = writer.size;
    const [halts, roster, credentials] = [
      await writer.view(haltsView),
      await writer.view(rosterView),
      await writer.view(credentialsView),
    ];
    const heartbeat = beat && writer.headAgeMs <= MAX_HEAD_AGE_MS && eventFrame("heartbeat", { seq });
    for (const listener of listeners) {
      const { caller, stream } = listener;
      if (!stillStands(credentials, caller, this.core.now())) {
        stream.close();
        continue;
      }
      const state = signalStateOf(caller.name, halts, roster);
      if (JSON.stringify(state) !== listener.sent) stream.send(eventFrame("state", { seq, ...state }));
      listener.sent = JSON.stringify(state);
      if (heartbeat) stream.send(heartbeat);
    }
  }
}

export const signalHub: Service<SignalHub> = { create: (core) => new SignalHub(core) };
