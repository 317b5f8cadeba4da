import { messageOf } from "@/lib/base/problem";
import type { Core, Job } from "@/lib/features/core";
import { jobFailures } from "@/lib/features/scheduler";
import { stayConnected } from "./connection";
import { linksView } from "./links";
import { queueMessages } from "./queue-messages";
import { sendMessages } from "./send-messages";
import { slackSettings } from "./settings";

/** A job that throws shows in `/healthz`, and one that is named so, under `alerts`. */
const slackJob = (name: string, whenFailing: string, everyMs: number, run: (core: Core) => Promise<unknown>): Job => ({
  name: `alerts-slack-${name}`,
  whenFailing,
  screen: "/slack",
  everyMs,
  start: (core) => void core.service(slackSettings),
  run: async (core) => void (core.service(slackSettings) && (await run(core))),
});

async function watchChannels({ db }: Core): Promise<void> {
  const failing = await db.slackChannel.findMany({ where: { lastError: { not: null } } });
  if (failing.length > 0) throw new Error(failing.map(({ name, lastError }) => `${name}: ${lastError}`).join("; "));
}

const connectionJob = slackJob(
  "connection",
  "Slack is not connected, so its buttons and commands do nothing",
  250,
  stayConnected,
);

export function connectionFault(core: Core): string | undefined {
  const failure = core.service(jobFailures).get(connectionJob.name);
  return failure && messageOf(failure.error);
}

export const slackJobs: Job[] = [
  connectionJob,
  slackJob("messages", "Messages are not being sent to Slack", 500, (core) =>
    queueMessages(core).then(() => sendMessages(core)),
  ),
  slackJob("channels", "A Slack channel takes no messages", 1000, watchChannels),
  // Loaded ahead of need, since the store may be gone by the time that somebody halts.
  slackJob("links", "Who is who in Slack cannot be read", 1000, ({ writer }) => writer.view(linksView)),
];
