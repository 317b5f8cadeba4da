import { setTimeout as sleep } from "node:timers/promises";
import type { Core, Job, Service } from "./core";

/** Why each failing job last failed, by name. */
export const jobFailures: Service<Map<string, { job: Job; error: unknown }>> = { create: () => new Map() };

async function repeat(core: Core, job: Job): Promise<void> {
  const failures = core.service(jobFailures);
  while (!core.stopping.aborted) {
    try {
      await job.run(core);
      if (failures.delete(job.name)) core.log.info({ job: job.name }, "Job works again");
    } catch (error) {
      // Once for each outage, not several times a second.
      if (!failures.has(job.name)) core.log.error({ job: job.name, err: error }, "Job failed");
      failures.set(job.name, { job, error });
    }
    await sleep(job.everyMs, undefined, { signal: core.stopping }).catch(() => {});
  }
}

/** Settles once the core is stopping and every job has finished its turn. */
export async function runJobs(core: Core, jobs: readonly Job[]): Promise<void> {
  await Promise.all(jobs.map((job) => repeat(core, job)));
}
