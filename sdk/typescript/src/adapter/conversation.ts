// An app that keeps the history itself may name no conversation. A later turn is then known by the calls that it repeats.
// The server knows those of every process. This process also knows its own when their results were pruned.
import type { History } from "./history.js";
import { fingerprint, Recent } from "./recent.js";

/** For the whole process. */
const MAX_CALLS_REMEMBERED = 100_000;

/** Some providers number their calls, so a call is known by its id and by all that the user had said before it. */
const conversationsOfCalls = new Recent<string>(MAX_CALLS_REMEMBERED);
/** In place of a name, where several conversations have made the call. */
const SEVERAL = "";

export class UnnamedConversation {
  #userSaid = "";

  /** It is named after its first task. */
  constructor(public name: string) {}

  read({ items, conversation }: History): void {
    this.#userSaid = "";
    for (const item of items) {
      if (item.role === "user") this.#userSaid = fingerprint(this.#userSaid, item.content);
      if (item.role !== "tool") continue;
      if (conversation === null) conversationsOfCalls.set(this.#userSaid + item.callId, SEVERAL);
      this.name = conversationsOfCalls.get(this.#userSaid + item.callId) || this.name;
    }
    this.name = conversation ?? this.name;
  }

  called(callId: string): void {
    const earlier = conversationsOfCalls.get(this.#userSaid + callId) ?? this.name;
    conversationsOfCalls.set(this.#userSaid + callId, earlier === this.name ? earlier : SEVERAL);
  }
}
