import { SECOND_MS } from "@/lib/base/time";
import type { Job } from "@/lib/features/core";
import { watchStragglers } from "./halts/watch-stragglers";
import { PROBE_EVERY_MS } from "./instances/probes";
import { killSwitch } from "./kill-switch";
import { retireSilentInstances } from "./signal/retire-instance";
import { signalHub } from "./signal/signal-hub";

export const haltJobs: Job[] = [
  {
    name: "record-halts",
    whenFailing: "A halt is in force on this core, but cannot be recorded",
    screen: "/halts",
    everyMs: 250,
    async start(core) {
      await core.service(signalHub).reload();
      core.service(killSwitch).restore();
    },
    run: (core) => core.service(killSwitch).record(),
  },
  {
    name: "probe-instances",
    whenFailing: "Instances are not being probed",
    screen: "/halts",
    everyMs: PROBE_EVERY_MS,
    run: (core) => core.service(signalHub).probe(),
  },
  {
    name: "track-instances",
    whenFailing: "The list of instances is out of date",
    screen: "/halts",
    everyMs: SECOND_MS / 2,
    async run(core) {
      const { streams } = core.service(signalHub);
      await streams.keepCurrent();
      await retireSilentInstances(core, streams.startedAt);
    },
  },
  {
    name: "watch-stragglers",
    whenFailing: "An instance that does not stop raises no alert",
    screen: "/halts",
    everyMs: SECOND_MS,
    run: watchStragglers,
  },
];
