// Finds the run that gave the replies which a request repeats.
import type { Memos } from "@/lib/adapters/memos";
import type { Lead, Trail } from "./sayings";

/** Twins are conversations with the very same history. This many are kept apart. */
const MAX_TWINS = 32;

/** The run that gave a reply. */
interface Origin {
  run: string;
  asker: Trail["asker"];
  /** Of the request and its reply, which the provider may keep and charge for again. */
  tokens: number;
  continued?: boolean;
}

export interface Predecessor extends Pick<Origin, "run" | "tokens"> {
  /** No user has spoken since, so its run goes on. */
  unfinished: boolean;
  /** Nothing but the provider's id of a reply led to it. */
  isByIdAlone?: boolean;
}

/** Twins are continued newest first, and each once. After that, a request is a branch of the newest. */
function choose(twins: Origin[], asker: string): Origin | undefined {
  const alike = twins.some((twin) => twin.asker === asker) ? twins.filter((twin) => twin.asker === asker) : twins;
  return alike.findLast(({ continued }) => !continued) ?? alike.at(-1);
}

const predecessorOf = ({ run, tokens }: Origin, { unfinished, isByIdAlone }: Lead): Predecessor => ({
  run,
  tokens,
  unfinished,
  isByIdAlone,
});

export class EarlierReplies {
  #taken: { key: string; run: string } | undefined;

  constructor(
    private readonly memos: Memos,
    private readonly trail: Trail,
  ) {}

  get keys(): string[] {
    return this.trail.leads.map(({ key }) => key);
  }

  /** `known` holds the memos of `keys`. */
  peek(known: Map<string, unknown>): Predecessor | undefined {
    const lead = this.trail.leads.find(({ key }) => known.has(key));
    const origin = lead && choose(known.get(lead.key) as Origin[], this.trail.asker);
    return origin && predecessorOf(origin, lead);
  }

  /** As `peek`, and no other request then takes the same twin. */
  async take(known: Map<string, unknown>): Promise<Predecessor | undefined> {
    const lead = this.trail.leads.find(({ key }) => known.has(key));
    if (!lead || (known.get(lead.key) as Origin[]).length < 2) return this.peek(known);
    let origin: Origin | undefined;
    await this.memos.revise<Origin[]>([lead.key], (twins = []) => {
      origin = choose(twins, this.trail.asker);
      if (origin && !origin.continued) this.#taken = { key: lead.key, run: origin.run };
      return twins.map((twin) => (twin === origin ? { ...twin, continued: true } : twin));
    });
    return origin && predecessorOf(origin, lead);
  }

  /** Ties the names that the request gives its conversation, and the provider's names for its reply, to a run. */
  rememberNames(run: string, tokens: number, ofReply: string[] = []): Promise<void> {
    const { names, asker } = this.trail;
    return this.memos.write([...names, ...ofReply].map((key) => [key, [{ run, asker, tokens }]]));
  }

  async rememberAsked(run: string, tokens: number): Promise<void> {
    if (this.trail.asked) await this.rememberWords(run, tokens, [this.trail.asked]);
  }

  rememberWords(run: string, tokens: number, keys: string[]): Promise<void> {
    return this.memos.revise<Origin[]>(keys, (twins = []) =>
      [...twins.filter((twin) => twin.run !== run), { run, tokens, asker: this.trail.asker }].slice(-MAX_TWINS),
    );
  }

  /** The client may go on without a reply, or with the part that it got. Its twin is free for its next attempt. */
  async rememberUnanswered(run: string | undefined, tokens: number): Promise<void> {
    const [taken, { unanswered }] = [this.#taken, this.trail];
    const freed = (twin: Origin) => (twin.run === taken?.run ? { ...twin, continued: false } : twin);
    await Promise.all([
      run !== undefined && unanswered && this.rememberWords(run, tokens, [unanswered]),
      taken && this.memos.revise<Origin[]>([taken.key], (twins = []) => twins.map(freed)),
    ]);
  }
}
