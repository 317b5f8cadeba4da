import { z } from "zod";
import { conflict } from "@/lib/base/problem";
import { resultOf } from "@/lib/base/result";
import type { Core } from "@/lib/features/core";
import type { PersonCaller } from "@/lib/features/fleet/people/caller";
import { madeBy } from "@/lib/features/kill-switch/halts/start-halt";
import { flipSwitch } from "@/lib/features/kill-switch/kill-switch";
import { noteField } from "@/lib/rules/fields";
import type { RunsHalted } from "./answers";
import { reviewNamed } from "./review";
import { runsOf } from "./store";

/** Each run gets a halt and a receipt of its own. Past this many, halting the agent is the better tool. */
export const MAX_RUNS_HALTED_AT_ONCE = 100;

export const runsHaltSchema = z.object({ reason: noteField });

/** Halts the runs that a review stands for, the latest to act first. No run says that it is over, so quiet ones too. */
export async function haltRunsOfReview(
  core: Core,
  person: PersonCaller,
  id: string,
  reason: string,
): Promise<RunsHalted> {
  const { agent } = await reviewNamed(core.db, id);
  const runs = await runsOf(core.db, id);
  if (runs.length === 0) throw conflict("review_has_no_run", "This review is about no run. Halt its agent instead.");
  const free = runs.filter(({ halted }) => !halted).map(({ name }) => name);
  const attempts = await Promise.all(
    free.slice(0, MAX_RUNS_HALTED_AT_ONCE).map(async (run) => ({
      run,
      ...(await resultOf(() =>
        flipSwitch(core, person.actor, madeBy(person, { scope: { kind: "run", agent, run }, reason })),
      )),
    })),
  );
  return {
    halted: attempts.flatMap(({ run, value }) => (value ? { run, id: value.id, seq: value.seq } : [])),
    alreadyHalted: runs.length - free.length,
    failed: attempts.flatMap(({ run, failure }) =>
      failure ? { run, code: failure.code, detail: failure.message } : [],
    ),
    left: free.length - attempts.length,
  };
}
