import { channelSchema, removeChannel, setChannel } from "@/lib/adapters/slack/channels";
import { connectionFault } from "@/lib/adapters/slack/jobs";
import { newLinkCode, unlink } from "@/lib/adapters/slack/links";
import { listChannels } from "@/lib/adapters/slack/routing";
import { route } from "../route";

// Whoever is in a channel reads its holds, so only an admin of the whole fleet chooses channels.
export const slackRoutes = [
  route("GET /v1/slack/channels", {
    access: "admin",
    summary: "The Slack channels that are sent holds or flags.",
    handle: async ({ core }) => ({
      isSetUp: core.settings.slack !== undefined,
      connectionFault: connectionFault(core),
      channels: await listChannels(core.db),
    }),
  }),
  route("POST /v1/slack/channels", {
    access: "admin",
    summary: "Add a Slack channel, or change what it takes. It is sent a message at once.",
    body: channelSchema,
    handle: ({ core, caller, body }) => setChannel(core, caller.actor, body),
  }),
  route("DELETE /v1/slack/channels/{id}", {
    access: "admin",
    summary: "Send a Slack channel nothing new.",
    handle: ({ core, caller, params }) => removeChannel(core, caller.actor, params.id),
  }),
  route("POST /auth/slack-code", {
    access: "viewer",
    summary: "Get a code with which to link your Slack account. It needs a sign-in, not a token.",
    limited: "by handler",
    handle: ({ core, caller }) => newLinkCode(core, caller),
  }),
  route("DELETE /v1/people/{name}/slack", {
    access: "viewer",
    summary: "Unlink a Slack account: your own, or anyone's as an admin.",
    limited: "by handler",
    handle: ({ core, caller, params }) => unlink(core, caller, params.name),
  }),
];
