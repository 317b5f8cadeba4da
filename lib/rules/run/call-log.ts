// What rules know of a conversation: its calls, and what the user last said. Live steps, audits and backtests all
// build it here, so that they reach one verdict.
import type { EarlierCall } from "../answers";
import type { Expression } from "../cel/expression";
import { Call, Datum, type Texts } from "../cel/values";
import { allows, type Outcome, type Stage } from "../vocabulary";
import type { StepTexts } from "./step-texts";

const MIB = 1024 * 1024;
/** Past any of these, the oldest become unknown. Sizes are in characters of JSON. */
export const MAX_CALLS = 10_000;
const MAX_ARGS_SIZE = 4 * MIB;
const MAX_OUTPUTS_SIZE = 8 * MIB;
const MAX_MESSAGES_SIZE = 4 * MIB;
/** Rough size of a call in memory, apart from its values. */
const CALL_SIZE = 300;
/** A longer value, in characters, is not kept parsed. Nor is any once a log's parsed values take this many bytes. */
const MAX_PARSED_LENGTH = MIB / 4;
const MAX_PARSED_SIZE = 16 * MIB;
/** Rough bytes that a map, a list and an item take in memory. */
const SIZE_OF_PART: Record<string, number> = { "{": 200, "[": 150, ",": 40 };

function sizeWhenParsed(json = ""): number {
  let size = json.length;
  for (const part of json.match(/[{[,]/g) ?? []) size += SIZE_OF_PART[part] ?? 0;
  return size;
}

/** A recorded step, as far as it bears on `calls` and `user`. */
export interface LoggedStep extends Omit<EarlierCall, "tool"> {
  stage: Stage;
  outcome: Outcome;
  tool?: string;
  decision?: string;
  ok?: boolean;
  mayHaveRun?: boolean;
  /** The position of the model proxy's decision for the same call, whose place this one takes. */
  repeats?: number;
  /** Names the runs that share this one's `user`. */
  turns: string[];
  texts: StepTexts;
}

/** Keeps the latest values that fit. */
class Shelf {
  size = 0;
  readonly #data = new Set<Datum>();

  constructor(
    private readonly maxSize: number,
    private readonly onRemoved: (datum: Datum) => void,
  ) {}

  put(texts: Texts = {}): Datum {
    const datum = new Datum(texts);
    this.#data.add(datum);
    this.size += datum.size;
    for (const oldest of this.#data) {
      if (this.size <= this.maxSize || oldest === datum) break;
      this.remove(oldest);
    }
    return datum;
  }

  remove(datum: Datum | undefined): void {
    if (!datum || !this.#data.delete(datum)) return;
    this.size -= datum.size;
    datum.forget();
    this.onRemoved(datum);
  }
}

/** What one decision is judged against. */
export interface Past {
  calls: Call[];
  /** Earlier calls have been let go. */
  isCut: boolean;
  user: Datum | undefined;
  /** The position of that message, or 0. */
  userAt: number;
}

export const NO_PAST: Past = { calls: [], isCut: false, user: undefined, userAt: 0 };

export class CallLog {
  /** The position of the latest step that made a change which a rule could see. */
  changedAt = 0;
  /** Whose steps it has taken. */
  readonly agents = new Set<string>();
  readonly #calls: Call[] = [];
  #isCut = false;
  /** By run and step. A decision that was refused is kept too, since its call may be made anyway. */
  readonly #decisions = new Map<string, Call>();
  readonly #refused = new Map<string, Call>();
  /** The id of the act that reported each call. */
  readonly #acts = new WeakMap<Call, string>();
  readonly #users = new Map<string, { seq: number; step: string; message: Datum }>();
  /** What each value that is kept parsed takes, and their sum. */
  readonly #parsed = new WeakMap<Datum, number>();
  #parsedSize = 0;
  readonly #uncount = (datum: Datum) => {
    this.#parsedSize -= this.#parsed.get(datum) ?? 0;
  };
  readonly #args = new Shelf(MAX_ARGS_SIZE, this.#uncount);
  readonly #refusedArgs = new Shelf(MAX_ARGS_SIZE, this.#uncount);
  readonly #outputs = new Shelf(MAX_OUTPUTS_SIZE, this.#uncount);
  readonly #messages = new Shelf(MAX_MESSAGES_SIZE, this.#uncount);

  /** `onParsed` hears when its size grows without a new step. */
  constructor(private readonly onParsed?: () => void) {}

  get size(): number {
    const values = this.#args.size + this.#refusedArgs.size + this.#outputs.size + this.#messages.size;
    return values + this.#parsedSize + CALL_SIZE * (this.#calls.length + this.#refused.size + this.#users.size);
  }

  /** Counts one of its values as parsed from now on. False if there is no room for that. */
  keepParsed(datum: Datum): boolean {
    if (this.#parsed.has(datum)) return true;
    if (datum.size > MAX_PARSED_LENGTH) return false;
    const size = sizeWhenParsed(datum.texts.sent) + sizeWhenParsed(datum.texts.stored?.text);
    if (this.#parsedSize + size > MAX_PARSED_SIZE) return false;
    this.#parsed.set(datum, size);
    this.#parsedSize += size;
    this.onParsed?.();
    return true;
  }

  /** `turns` names the runs whose user it has. */
  pastOf(turns: string[]): Past {
    const latest = turns.flatMap((key) => this.#users.get(key) ?? []).sort((a, b) => b.seq - a.seq)[0];
    return { calls: this.#calls, isCut: this.#isCut, user: latest?.message, userAt: latest?.seq ?? 0 };
  }

  add(step: LoggedStep): void {
    this.agents.add(step.agent);
    if (step.stage === "decide") this.#decide(step);
    else if (step.stage === "act") this.#act(step);
    else if (step.texts.user) this.#hear(step);
  }

  #hear({ seq, step, turns, texts }: LoggedStep): void {
    // The rest of a message that was too long is no message of its own.
    const latest = this.#users.get(turns[0] ?? "");
    if (latest?.message.texts.gap === "beyondBound" && step.startsWith(`${latest.step}_`)) return;
    const message = this.#messages.put(texts.user);
    for (const key of turns) this.#users.set(key, { seq, step, message });
    this.changedAt = seq;
  }

  #decide(step: LoggedStep): void {
    const twin = step.repeats === undefined ? -1 : this.#calls.findLastIndex(({ link }) => link.seq === step.repeats);
    const replaced = this.#calls[twin]?.link;
    if (replaced) this.#drop(twin);
    if (replaced || allows(step.outcome)) this.changedAt = step.seq;
    const key = keyOf(step, step.step);
    this.#takeRefused(key);
    if (allows(step.outcome)) {
      const call = this.#begin(linkOf(step), step.texts.args);
      // The model proxy reports the result under its own id.
      if (replaced) this.#decisions.set(keyOf(replaced, replaced.step), call);
      return;
    }
    this.#refused.set(key, new Call(linkOf(step), this.#refusedArgs.put(step.texts.args)));
    if (this.#refused.size > MAX_CALLS) this.#takeRefused(this.#refused.keys().next().value ?? "");
  }

  #act(step: LoggedStep): void {
    if (step.mayHaveRun) return;
    const key = keyOf(step, step.decision ?? step.step);
    const decided =
      this.#decisions.get(keyOf(step, step.step)) ?? this.#decisions.get(key) ?? this.#madeAnyway(step, key);
    const isOwnCall = decided !== undefined && this.#tellsOfAnother(step, decided);
    const call = isOwnCall ? this.#begin(linkOf(step), step.texts.args ?? decided.args.texts) : decided;
    if (call) this.#acts.set(call, step.step);
    // A later report cannot undo a call that has succeeded.
    if (!call || (call.state === "ok" && !step.ok)) return;
    this.#outputs.remove(call.output);
    call.state = step.ok ? "ok" : "failed";
    call.output = this.#outputs.put(step.texts.output);
    call.changedAt = step.seq;
    this.changedAt = step.seq;
  }

  /** The permit was for another tool or other arguments, or is used for a second success. */
  #tellsOfAnother({ step, decision, tool, ok, texts }: LoggedStep, call: Call): boolean {
    if (call.link.step !== decision || this.#acts.get(call) === step) return false;
    const [reported, permitted] = [texts.args, call.args.texts].map((args) => args?.stored?.text ?? args?.sent);
    const hasOtherArgs = reported !== undefined && permitted !== undefined && reported !== permitted;
    return hasOtherArgs || (tool ?? call.link.tool) !== call.link.tool || (ok === true && call.state === "ok");
  }

  #madeAnyway(step: LoggedStep, key: string): Call | undefined {
    const refused = this.#takeRefused(key);
    if (refused) return this.#begin(refused.link, refused.args);
    return step.tool === undefined ? undefined : this.#begin(linkOf(step), step.texts.args, key);
  }

  #takeRefused(key: string): { link: EarlierCall; args: Texts } | undefined {
    const call = this.#refused.get(key);
    if (!call) return undefined;
    const taken = { link: call.link, args: call.args.texts };
    this.#refused.delete(key);
    this.#refusedArgs.remove(call.args);
    return taken;
  }

  #begin(link: EarlierCall, args: Texts | undefined, key = keyOf(link, link.step)): Call {
    const call = new Call(link, this.#args.put(args));
    this.#decisions.set(key, call);
    if (this.#decisions.size > MAX_CALLS) this.#decisions.delete(this.#decisions.keys().next().value ?? "");
    if (this.#calls.push(call) > MAX_CALLS) {
      this.#isCut = true;
      this.#drop(0);
    }
    return call;
  }

  #drop(place: number): void {
    for (const { link, args, output } of this.#calls.splice(place, 1)) {
      this.#decisions.delete(keyOf(link, link.step));
      this.#args.remove(args);
      this.#outputs.remove(output);
    }
  }
}

const keyOf = ({ agent, run }: Pick<EarlierCall, "agent" | "run">, step: string): string => `${agent}\0${run}\0${step}`;

const linkOf = ({ seq, runId, agent, run, step, tool = "" }: LoggedStep): EarlierCall => ({
  seq,
  runId,
  agent,
  run,
  step,
  tool,
});

/** It can be sent to another thread. */
export interface PlainPast extends Pick<Past, "isCut" | "userAt"> {
  calls: (Pick<Call, "link" | "state" | "changedAt"> & { args?: Texts; output?: Texts })[];
  user: Texts | undefined;
}

/** With only the values that can matter to `readers`. */
export const plainPast = ({ calls, user, ...past }: Past, readers: Expression[]): PlainPast => ({
  ...past,
  calls: calls.map((call) => {
    const { link, state, changedAt, args, output } = call;
    const isRead = readers.some((reader) => reader.reads(call));
    return { link, state, changedAt, ...(isRead && { args: args.texts, output: output?.texts }) };
  }),
  user: readers.some(({ readsUser }) => readsUser) ? user?.texts : undefined,
});

export const pastFrom = ({ calls, user, ...past }: PlainPast): Past => ({
  ...past,
  calls: calls.map(
    ({ link, args = {}, state, output, changedAt }) =>
      new Call(link, new Datum(args), state, output && new Datum(output), changedAt),
  ),
  user: user && new Datum(user),
});
