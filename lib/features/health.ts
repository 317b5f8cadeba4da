import { isProblem, messageOf } from "@/lib/base/problem";
import type { Health } from "./answers";
import { askAsStep } from "./ask-as-step";
import type { Core, Job, Service } from "./core";
import { jobFailures } from "./scheduler";

/** A core that has not read its store for this long no longer knows how things stand. */
export const HEALTHY_HEAD_AGE_MS = 3000;
const MAX_CAUSE_LENGTH = 500;

export type DashboardState = "off" | "starting" | "running" | "hung";

const unless = (detail: string | false | undefined): Health["parts"]["store"] =>
  detail ? { state: "failing", detail } : { state: "ok" };

function knownStoreFault({ writer: { failure, headAgeMs } }: Core): string | undefined {
  if (failure) return "The latest write failed.";
  return headAgeMs > HEALTHY_HEAD_AGE_MS ? "The store cannot be read." : undefined;
}

/** False is no sign of health. For that, the store has to be asked. */
export const isKnownUnready = (core: Core): boolean => core.draining || knownStoreFault(core) !== undefined;

const trials: Service<{ waiting?: Promise<string | undefined> }> = { create: () => ({}) };

/** Anyone may ask, so all who do before a trial has the lock share it. */
function tryStore(core: Core): Promise<string | undefined> {
  const shared = core.service(trials);
  if (shared.waiting) return shared.waiting;
  const close = () => {
    if (shared.waiting === trial) shared.waiting = undefined;
  };
  const trial = askAsStep(core, "\nhealth", close)
    .then(
      () => undefined,
      () => "The store is locked, or takes no writes.",
    )
    .finally(close);
  shared.waiting = trial;
  return trial;
}

function stateOfJobs(failing: Job[], hasStore: boolean): Health["parts"]["alerts"] {
  // Nearly every job fails with the store, and a list of them would hide the one cause.
  if (failing.length === 0 || !hasStore) return unless(failing.length > 0 && "It needs the store.");
  const faults = failing.map(({ name, whenFailing, screen }) => ({
    job: name,
    text: whenFailing,
    screen,
  }));
  return { state: "failing", detail: faults.map(({ job, text }) => `${text} (${job}).`).join(" "), faults };
}

/** Why each job fails, by name. A `Problem` is worded for people. Any other error may hold an address or a path. */
export function causesOfFaults(core: Core, { isAdmin }: { isAdmin: boolean }): Record<string, string> {
  const shown = [...core.service(jobFailures)].filter(([, { error }]) => isAdmin || isProblem(error));
  return Object.fromEntries(shown.map(([name, { error }]) => [name, messageOf(error).slice(0, MAX_CAUSE_LENGTH)]));
}

export async function healthOf(core: Core, dashboard: DashboardState): Promise<Health> {
  const store = unless(knownStoreFault(core) ?? (await tryStore(core)));
  const failing = [...core.service(jobFailures).values()].map(({ job }) => job);
  const ofAlerts = failing.filter(({ name }) => name.startsWith("alerts"));
  const others = failing.filter((job) => !ofAlerts.includes(job));
  return {
    ready: store.state === "ok" && !core.draining,
    parts: {
      store,
      scheduler: stateOfJobs(others, store.state === "ok"),
      alerts: stateOfJobs(ofAlerts, store.state === "ok"),
      dashboard:
        dashboard === "off" ? { state: "off" } : unless(dashboard !== "running" && `The dashboard is ${dashboard}.`),
    },
  };
}
