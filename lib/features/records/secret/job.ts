import { SECOND_MS } from "@/lib/base/time";
import type { Job } from "@/lib/features/core";
import { readSecretRecord } from "@/lib/ledger/shared-secret";
import { STILL_IN_DATABASE } from "./examine";
import { announceCore } from "./running-cores";

export const keepSecret: Job = {
  name: "keep-secret",
  whenFailing: "This core cannot follow the store's secret, and may need a restart",
  everyMs: SECOND_MS,
  async start({ db, log }) {
    if ((await readSecretRecord(db))?.exposed) log.warn(STILL_IN_DATABASE);
  },
  run: (core) => announceCore(core).then(core.followKeys),
};
