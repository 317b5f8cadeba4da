import { hash } from "node:crypto";
import { defineCheck, type Objection } from "../check";
import type { Recollection } from "../history";
import { canonicalJson, type Json, textOf } from "../json";
import { DEFAULT_LOOP, MAX_LOOP_WINDOW } from "../policy/stage-settings";
import { allows } from "../vocabulary";

/** 36 bits keep the calls of one window apart. */
const DIGEST_LENGTH = 6;
const digest = (text: string): string => hash("sha256", text, "base64").slice(0, DIGEST_LENGTH);
const digestCall = (tool: string, args: Json | undefined): string => digest(`${tool}\0${canonicalJson(args ?? {})}`);

/** A decision notes its `call`, and an act its `result`. An act with no decision notes both. */
type Note = { call?: string; result?: string; failed?: true };
type Call = Note & { id: string; seq: number };

const recentCalls: Recollection<Call[]> = {
  start: () => [],
  add(calls, { id, seq, stage, outcome, decision, notes }) {
    const note = notes.loop as Note | undefined;
    // A decision that was refused called nothing.
    if (!note || (stage === "decide" && !allows(outcome))) return;
    if (!note.call) Object.assign(calls.findLast((call) => call.id === decision) ?? {}, note);
    else if (calls.push({ id, seq, ...note }) > MAX_LOOP_WINDOW) calls.shift();
  },
};

/** How often the latest call stands in the window with its result. One not yet made is taken to give the same as last time. */
function repeatsOf(latest: Note, earlier: Call[]): number {
  const same = earlier.filter(({ call, result }) => call === latest.call && result !== undefined);
  const expected = latest.result ?? same.at(-1)?.result;
  return same.filter(({ result }) => result === expected).length + 1;
}

const failuresOf = ({ call }: Note, earlier: Call[]): number =>
  earlier.length - 1 - earlier.findLastIndex((other) => other.call !== call || !other.failed);

export const loop = defineCheck({
  name: "loop",
  summary: "A run does not repeat one call that gives the same result, or that keeps failing.",
  stages: ["decide", "act"],
  action: "flag",
  scan(step): Note {
    if (step.stage === "decide") return { call: digestCall(step.tool, step.args) };
    const { decision, tool = "", args, ok, output, error } = step;
    const note: Note = { result: digest(`${ok}\0${error?.message}\0${textOf(output)}`) };
    if (decision === undefined) note.call = digestCall(tool, args);
    if (!ok) note.failed = true;
    return note;
  },
  note: (_facts, note) => note,
  judge({ step, run, policy }, note): Objection[] {
    // Its decision has been judged, and a success adds nothing to that.
    if (!note.call && !note.failed) return [];
    const { window: chosen, flagAt, haltAt, failuresAt } = { ...DEFAULT_LOOP, ...policy.loop };
    // In a smaller window, a threshold could never be reached.
    const window = Math.max(chosen, flagAt, haltAt, failuresAt);
    const calls = run.history.recall(recentCalls);
    const own = step.stage === "act" ? calls.findLastIndex(({ id }) => id === step.decision) : -1;
    const latest = { ...calls[own], ...note };
    const sinceReopened = ({ seq }: Call) => seq > (run.reopenedSeq ?? 0);
    const lastBefore = (count: number) => {
      const end = own < 0 ? calls.length : own;
      return calls.slice(Math.max(0, end - count), end).filter(sinceReopened);
    };

    const repeats = repeatsOf(latest, lastBefore(window - 1));
    if (repeats >= Math.min(flagAt, haltAt)) {
      if (!note.call) return [];
      const message = `This is the same call ${repeats} times in the last ${window}, and its result has not changed. Try something else, or stop.`;
      return [{ code: "same_result", path: "args", action: repeats >= haltAt ? "halt" : "flag", message }];
    }
    const failures =
      note.failed || step.stage === "decide" ? failuresOf(latest, lastBefore(window)) + (note.failed ? 1 : 0) : 0;
    if (failures < failuresAt) return [];
    const message = `This same call has failed ${failures} times running. Change the call, or stop.`;
    return [{ code: "same_failure", path: step.stage === "act" ? "ok" : "args", message }];
  },
});
