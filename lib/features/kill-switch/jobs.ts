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
    everyMs: 250,
    async start(core) {
      await core.service(signalHub).reload();
      core.service(killSwitch).restore();
    },
    run: (core) => core.service(killSwitch).record(),
  },
  { name: "probe-instances", everyMs: PROBE_EVERY_MS, run: (core) => core.service(signalHub).probe() },
  {
    name: "track-instances",
    everyMs: SECOND_MS / 2,
    async run(core) {
      const { streams } = core.service(signalHub);
      await streams.keepCurrent();
      await retireSilentInstances(core, streams.startedAt);
    },
  },
  { name: "watch-stragglers", everyMs: SECOND_MS, run: watchStragglers },
];
