import type { Job } from "@/lib/features/core";
import { measureInvariants } from "@/lib/features/invariants/measure";
import { measurePeers } from "@/lib/features/peers/measure";
import type { Measure } from "@/lib/features/rollups/measure";
import { foldEntries } from "@/lib/features/rollups/roll-up";
import { measureSteps } from "@/lib/features/runs/measure";
import type { Store } from "@/lib/ledger/store";

const MEASURES: readonly Measure[] = [measureSteps, measurePeers, measureInvariants];

export const rollUp = (store: Store, stopped?: AbortSignal): Promise<number> => foldEntries(store, MEASURES, stopped);

export const keepRollups: Job = {
  name: "rollups",
  whenFailing: "Charts and counts are falling behind",
  everyMs: 250,
  async run(core) {
    if (core.rolledUpTo === core.writer.size) return;
    core.rolledUpTo = await rollUp(core, core.stopping);
  },
};
