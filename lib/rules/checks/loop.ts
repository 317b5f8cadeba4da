import { hash } from "node:crypto";
import { canonicalJson, type Json, textOf } from "@/lib/base/json";
import { DEFAULT_LOOP } from "../policy/stage-settings";
import { defineRecollection } from "../run/history";
import { codeErrorIn } from "../text/code-errors";
import { allows } from "../vocabulary";
import { defineCheck, type Objection } from "./check";

/** 36 bits keep the calls of one window apart. */
const CALL_DIGEST_LENGTH = 6;
const digest = (text: string): string => hash("sha256", text, "base64").slice(0, CALL_DIGEST_LENGTH);
const digestCall = (tool: string, args: Json | undefined): string => digest(`${tool}\0${canonicalJson(args ?? {})}`);

/** Ten rounds of the longest. */
const MAX_CALLS_KEPT = 1000;
const MAX_ROUND_LENGTH = 100;

/** A decision notes its `call`, and an act its `result`. An act with no decision notes both. `at` replaces the step's time. */
type Note = {
  call?: string;
  result?: string;
  /** Of a result that reports an error in code. It stays the same when the error moves to another line. */
  error?: string;
  failed?: true;
  at?: number;
};
type Call = Note & { id: string; seq: number; at: number };

const recentCalls = defineRecollection<Call[]>("recent calls", {
  isBulky: true,
  start: () => [],
  add(calls, { id, seq, at, stage, outcome, decision, notes }) {
    const note = notes.loop as Note | undefined;
    // A decision that was refused called nothing.
    if (!note || (stage === "decide" && !allows(outcome))) return;
    if (!note.call) Object.assign(calls.findLast((call) => call.id === decision) ?? {}, note);
    else if (calls.push({ id, seq, at, ...note }) > MAX_CALLS_KEPT) calls.shift();
  },
});

const isSame = (one: Note | undefined, other: Note | undefined): boolean =>
  one?.call === other?.call && one?.result === other?.result && one?.result !== undefined;

/** Where the last call stands, itself included, in the rounds that the calls end with. A round may be longer than the window. */
function placesInRounds(calls: Call[]): number[] {
  const last = calls.length - 1;
  let best = { rounds: 1, length: 1 };
  for (let length = 1; length <= MAX_ROUND_LENGTH && best.rounds * length <= last; length++) {
    let matched = 0;
    while (isSame(calls[last - matched], calls[last - matched - length])) matched++;
    const rounds = Math.ceil(matched / length) + 1;
    if (rounds > best.rounds) best = { rounds, length };
  }
  return Array.from({ length: best.rounds }, (_, round) => last - (best.rounds - 1 - round) * best.length);
}

/** Where the last call stands with its result, oldest first. */
function placesOfLast(calls: Call[], window: number): number[] {
  const inWindow: number[] = [];
  for (let place = Math.max(0, calls.length - window); place < calls.length; place++)
    if (isSame(calls[place], calls.at(-1))) inWindow.push(place);
  const inRounds = placesInRounds(calls);
  return inRounds.length > inWindow.length ? inRounds : inWindow;
}

/** A transcript may have no times, which then read as 0. */
const holdsPause = (calls: Call[], pauseMs: number): boolean =>
  calls.some(({ at }, place) => at > 0 && (calls[place + 1]?.at ?? 0) - at >= pauseMs);

const failuresOf = ({ call }: Note, earlier: Call[]): number =>
  earlier.length - 1 - earlier.findLastIndex((other) => other.call !== call || !other.failed);

/** It only flags, since fixing one kind of error line by line looks the same. */
function sameError(latest: Note, earlier: Call[], flagAt: number): Objection[] {
  const expected = earlier.findLast(({ call, result }) => call === latest.call && result)?.error;
  const error = latest.result === undefined ? expected : latest.error;
  // An act that gave what its decision was expected to has been judged with it.
  if (error === undefined || (latest.result !== undefined && error === expected)) return [];
  const count = earlier.filter((call) => call.error === error).length + 1;
  const message = `The same error keeps coming back, ${count - 1} times before this call, though its line may move. Find its cause, or stop.`;
  return count < flagAt ? [] : [{ code: "same_error", atMost: "flag", message }];
}

export const loop = defineCheck({
  name: "loop",
  summary: "A run does not repeat one call that gives the same result, or keep meeting the same error.",
  stages: ["decide", "act"],
  action: "flag",
  // Masks make two calls look alike.
  backtest: { content: "misledByMasks" },
  scan(step): Note {
    if (step.stage === "decide") {
      const call = digestCall(step.tool, step.args);
      return step.calledAt === undefined ? { call } : { call, at: step.calledAt };
    }
    const { decision, tool = "", args, ok, output, error } = step;
    const text = textOf(output);
    const note: Note = { result: digest(`${ok}\0${error?.message}\0${text}`) };
    const inCode =
      codeErrorIn(error?.message ?? "") ??
      codeErrorIn(typeof output === "string" ? output : text.replaceAll("\\n", "\n"));
    if (inCode) note.error = digest(inCode);
    if (decision === undefined) note.call = digestCall(tool, args);
    if (!ok) note.failed = true;
    return note;
  },
  note: (_facts, note) => note,
  judge({ step, run, policy, now }, note): Objection[] {
    // Its decision has been judged, and a success adds nothing to that.
    if (!note.call && !note.failed && !note.error) return [];
    const { window: chosen, flagAt, haltAt, failuresAt, pauseMs } = { ...DEFAULT_LOOP, ...policy.loop };
    // In a smaller window, a threshold could never be reached.
    const window = Math.max(chosen, flagAt, haltAt, failuresAt);
    const calls = run.history.recall(recentCalls);
    const own = step.stage === "act" ? calls.findLastIndex(({ id }) => id === step.decision) : -1;
    const earlier = calls.slice(0, own < 0 ? undefined : own).filter(({ seq }) => seq > (run.reopenedSeq ?? 0));
    const latest = { id: step.id, seq: 0, at: now, ...calls[own], ...note };
    // A call not yet made is taken to give the same as last time.
    const result = latest.result ?? earlier.findLast(({ call, result }) => call === latest.call && result)?.result;
    const all = [...earlier, { ...latest, result }];
    const places = placesOfLast(all, window);
    const paused = places.filter((place, at) => at > 0 && holdsPause(all.slice(places[at - 1], place + 1), pauseMs));
    const repeats = places.length - paused.length;

    if (repeats >= Math.min(flagAt, haltAt)) {
      if (!note.call) return [];
      const message = `This is the same call ${repeats} times, and its result has not changed. Try something else, wait between calls, or stop.`;
      return [{ code: "same_result", path: "args", action: repeats >= haltAt ? "halt" : "flag", message }];
    }
    // A slow model cannot be told from an agent that waits, so a person looks in the end.
    if (note.call && places.length >= window) {
      const message = `This call has been polled ${places.length} times, and its result has not changed. Check that it still can.`;
      return [{ code: "long_poll", path: "args", atMost: "flag", message }];
    }
    const failures =
      note.failed || step.stage === "decide" ? failuresOf(latest, earlier.slice(-window)) + (note.failed ? 1 : 0) : 0;
    if (failures < failuresAt) return sameError(latest, earlier.slice(-window), flagAt);
    const message = `This same call has failed ${failures} times running. Change the call, or stop.`;
    return [{ code: "same_failure", path: step.stage === "act" ? "ok" : "args", message }];
  },
});
