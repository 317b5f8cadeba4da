// Who wrote what in a request's history: its own agent, another, or nobody that the proxy knows.
import type { Memos } from "@/lib/adapters/memos";
import { DAY_MS } from "@/lib/base/time";
import type { CallTrace, TextTrace, Traces, Writings } from "./authorship";

export interface RunName {
  agent: string;
  run: string;
}

/** The step that wrote something. */
export interface Author extends RunName {
  step: string;
  /** The run that began the task. */
  task: RunName;
  /** Of a call: another agent has reported its result. */
  isHandedOver?: true;
  /** Of a call whose permit an adapter asks for and closes. `step` is then the reply that held the call. */
  adaptersTool?: string;
}

export type Authored<Trace> = Trace & { author?: Author };

export const isSameRun = (a: RunName, b: RunName | undefined): boolean => a.agent === b?.agent && a.run === b.run;

export class Authors {
  constructor(
    private readonly memos: Memos,
    private readonly traces: Pick<Traces, "calls" | "texts">,
  ) {}

  /** The memos that the others should be given. */
  get keys(): string[] {
    const { calls, texts } = this.traces;
    return [
      ...calls.flatMap(({ digest, result }) => [...this.#keysOf(digest), ...(result?.answers ?? [])]),
      ...texts.flatMap(({ digests, task }) => digests.flatMap((digest) => this.#keysOf(digest)).concat(task ?? [])),
    ];
  }

  ofCalls(known: Map<string, unknown>): Authored<CallTrace>[] {
    return this.traces.calls.map((call) => ({ ...call, author: firstOf(known, this.#keysOf(call.digest)) }));
  }

  /** Tasks can be word for word the same. Where agents share one, its own memos come first. */
  async ofTexts(known: Map<string, unknown>, sharedTask?: RunName): Promise<Authored<TextTrace>[]> {
    const { texts } = this.traces;
    const keysInTask = ({ digests }: TextTrace) =>
      sharedTask ? digests.map((one) => this.#within(sharedTask, one)) : [];
    const inTask = await this.memos.read(texts.flatMap(keysInTask));
    return texts.map((text) => {
      const anywhere = text.digests.flatMap((digest) => this.#keysOf(digest));
      return { ...text, author: firstOf(inTask, keysInTask(text)) ?? firstOf(known, anywhere) };
    });
  }

  rememberWords(author: Author, { words }: Writings): Promise<void> {
    const keys = words.flatMap((digest) => [...this.#keysOf(digest), this.#within(author.task, digest)]);
    return this.memos.write(keys.map((key) => [key, author]));
  }

  async rememberCall(author: Author, { digests, tasks }: Writings["calls"][number]): Promise<void> {
    await Promise.all([
      this.memos.write(digests.flatMap((digest) => this.#keysOf(digest)).map((key) => [key, author])),
      this.memos.write(
        tasks.map((key) => [key, author]),
        DAY_MS,
      ),
    ]);
  }

  /** So that its own agent does not report the result again. */
  rememberHandedOver({ digest }: CallTrace, author: Author): Promise<void> {
    return this.memos.write([[`${digest} ${author.agent}`, { ...author, isHandedOver: true }]]);
  }

  /** Two agents may write the very same. Each then takes it for its own. */
  #keysOf(digest: string): string[] {
    return [`${digest} ${this.memos.keying.agent}`, digest];
  }

  #within({ agent, run }: RunName, digest: string): string {
    return `${digest} ${agent}\n${run}`;
  }
}

export const firstOf = (known: Map<string, unknown>, keys: string[]): Author | undefined =>
  keys.map((key) => known.get(key) as Author | undefined).find(Boolean);
