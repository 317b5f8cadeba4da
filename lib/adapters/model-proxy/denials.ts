// A reply whose call a rule denies never reaches the client, so no history tells the model of it. The proxy does, with
// the conversation's next request.
import type { Memos } from "@/lib/adapters/memos";
import { DAY_MS } from "@/lib/base/time";

/** Of replies that are denied in a row. With only the last, a model could go back and forth between two rules. */
const MAX_TOLD = 10;
const OPENING =
  "[Checksix supervises this agent. It withheld your last reply, and none of that reply's tool calls were made. This is not from the user.]";

export class Denials {
  #told: string[] = [];

  /** `names` are those of the conversation: its own first, and then that of the turn before. */
  constructor(
    private readonly memos: Memos,
    private readonly names: [string, ...string[]],
  ) {}

  async takeNote(): Promise<string | undefined> {
    const found = await this.memos.read<string[]>(this.names.map((name) => this.#keyOf(name)));
    this.#told = [...found.values()].flat();
    if (this.#told.length === 0) return undefined;
    await this.memos.write(
      [...found.keys()].map((key) => [key, []]),
      0,
    );
    return [OPENING, ...this.#told].join("\n");
  }

  /** No reply came to the request that held the note, so the next one holds it again. */
  async giveBack(): Promise<void> {
    if (this.#told.length > 0) await this.#keep(this.#told);
  }

  /** So that a provider which refuses the note itself does not go on refusing the conversation. */
  drop(): void {
    this.#told = [];
  }

  /** A rule's message never quotes what an agent sent, so it can be stored as it is. */
  remember(tool: string, messages: string[]): Promise<void> {
    const all = new Set([...this.#told, ...messages.map((message) => `Your call to ${tool} was denied: ${message}`)]);
    return this.#keep([...all]);
  }

  #keep(lines: string[]): Promise<void> {
    return this.memos.write([[this.#keyOf(this.names[0]), lines.slice(-MAX_TOLD)]], DAY_MS);
  }

  #keyOf(name: string): string {
    return this.memos.keyOfIds("denials", name);
  }
}
