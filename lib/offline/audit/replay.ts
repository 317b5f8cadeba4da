// Sends transcripts through a running server, as their agent would have sent them.
import { setTimeout as sleep } from "node:timers/promises";
import { isProblem } from "@/lib/base/problem";
import type { StepAnswer } from "@/lib/features/runs/answers";
import type { Transcript, Unreadable } from "@/lib/formats/transcripts/read-transcripts";
import type { Step } from "@/lib/rules/step";
import { graver, type Outcome } from "@/lib/rules/vocabulary";
import { fromTranscript } from "./audit-run";

const RUNS_AT_ONCE = 16;
/** A step that is sent twice is recorded once, so trying again is safe. */
const RESEND_DELAYS_MS = [250, 1000, 2000];
/** Statuses that concern one step, and not the key or the server. */
const REFUSING_STATUSES = [400, 409, 413];

type SendStep = (step: Step) => Promise<StepAnswer>;

interface ReplayedRun {
  id: string;
  /** How many the server answered. */
  steps: number;
  outcome: Outcome;
  /** The halt or hold that ended it early. */
  stoppedBy?: StepAnswer;
  fault?: string;
}

async function sendPatiently(send: SendStep, step: Step): Promise<StepAnswer> {
  for (const delayMs of RESEND_DELAYS_MS) {
    try {
      return await send(step);
    } catch (error) {
      if (!isProblem(error) || error.status !== 503) throw error;
      await sleep(delayMs);
    }
  }
  return send(step);
}

/** `loop` goes by the transcript's clock, and so do rules if the key is for replays. A call with no time has 0. */
const withTime = (step: Step, times: Transcript["times"]): Step =>
  times.size > 0 && step.stage === "decide" ? { ...step, calledAt: times.get(step.id) ?? 0 } : step;

async function replayRun({ id, steps, times, file, line }: Transcript, send: SendStep): Promise<ReplayedRun> {
  const run: ReplayedRun = { id, steps: 0, outcome: "proceed" };
  const denied = new Set<string | undefined>();
  for (const step of steps) {
    try {
      const answer = await sendPatiently(
        send,
        step.stage === "act" && denied.has(step.decision) ? fromTranscript(step) : withTime(step, times),
      );
      if (answer.outcome === "deny") denied.add(step.id);
      run.steps += 1;
      run.outcome = graver(run.outcome, answer.outcome);
      if (answer.outcome === "halt" || answer.outcome === "hold") return { ...run, stoppedBy: answer };
    } catch (error) {
      if (!isProblem(error) || !REFUSING_STATUSES.includes(error.status)) throw error;
      const cause = error.code === "step_conflict" ? "The agent already has another run with this id." : error.message;
      return { ...run, fault: `${file}, line ${line}: step ${step.id} of run ${id} was refused. ${cause}` };
    }
  }
  return run;
}

/** Each run's steps go in order, and several runs go at once. It throws only after every request has ended. */
export async function replayTranscripts(
  transcripts: AsyncIterable<Transcript | Unreadable>,
  send: SendStep,
  report: (result: ReplayedRun | Unreadable) => void,
): Promise<void> {
  const running = new Map<string, Promise<unknown>>();
  const failures: unknown[] = [];
  for await (const transcript of transcripts) {
    if (transcript.fault !== undefined) {
      report(transcript);
      continue;
    }
    // Two runs with one id must not mix their steps, and the turns of a conversation go in order.
    const key = transcript.steps[0]?.conversation ?? transcript.id;
    await running.get(key);
    if (running.size >= RUNS_AT_ONCE) await Promise.race(running.values());
    if (failures.length > 0) break;
    const replayed = replayRun(transcript, send)
      .then(report, (error) => failures.push(error))
      .finally(() => running.delete(key));
    running.set(key, replayed);
  }
  await Promise.all(running.values());
  if (failures.length > 0) throw failures[0];
}
