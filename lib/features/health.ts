import type { Health } from "./answers";
import { askAsStep } from "./ask-as-step";
import type { Core, Service } from "./core";
import { jobFailures } from "./scheduler";

/** A core that has not read its store for this long no longer knows how things stand. */
export const HEALTHY_HEAD_AGE_MS = 3000;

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

export async function healthOf(core: Core, dashboard: DashboardState): Promise<Health> {
  const store = unless(knownStoreFault(core) ?? (await tryStore(core)));
  const failing = [...core.service(jobFailures).keys()];
  const named = (names: string[]) => unless(names.length > 0 && `Failing: ${names.join(", ")}.`);
  return {
    ready: store.state === "ok" && !core.draining,
    parts: {
      store,
      scheduler: named(failing.filter((name) => !name.startsWith("alerts"))),
      alerts: named(failing.filter((name) => name.startsWith("alerts"))),
      dashboard:
        dashboard === "off" ? { state: "off" } : unless(dashboard !== "running" && `The dashboard is ${dashboard}.`),
    },
  };
}
