import { dashboardProcess } from "@/lib/dashboard/process";
import type { Core } from "./core";
import { jobFailures } from "./scheduler";

/** A core that has not read its store for this long no longer knows how things stand. */
export const MAX_HEAD_AGE_MS = 3000;

export interface PartHealth {
  state: "ok" | "failing" | "off";
  detail?: string;
}

export interface Health {
  /** Whether steps can be recorded. Only the store decides that. */
  ready: boolean;
  parts: Record<"store" | "scheduler" | "alerts" | "dashboard", PartHealth>;
}

const unless = (detail: string | false | undefined): PartHealth =>
  detail ? { state: "failing", detail } : { state: "ok" };

export function healthOf(core: Core): Health {
  const { failure, headAgeMs } = core.writer;
  const store = unless(
    (failure && "The latest write failed.") || (headAgeMs > MAX_HEAD_AGE_MS && "The store cannot be read."),
  );
  const failing = [...core.service(jobFailures).keys()];
  const named = (names: string[]) => unless(names.length > 0 && `Failing: ${names.join(", ")}.`);
  const dashboard = core.service(dashboardProcess).state;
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
