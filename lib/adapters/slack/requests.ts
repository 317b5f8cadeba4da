// What people ask for in Slack: a command, or a click on a hold's button.
import { z } from "zod";
import { isProblem, messageOf as textOfError } from "@/lib/base/problem";
import { postJson } from "@/lib/features/alerts/post";
import type { Core } from "@/lib/features/core";
import { withNearMatch } from "@/lib/features/fleet/agents/near-match";
import { rosterView } from "@/lib/features/fleet/agents/roster";
import { refuseLapsed, requireRole } from "@/lib/features/fleet/people/caller";
import { requireAgent, requireContent } from "@/lib/features/fleet/people/guards";
import { haltOnce } from "@/lib/features/kill-switch/halt-once";
import { describeScope } from "@/lib/features/kill-switch/halts/scope";
import { madeBy, type NewHalt } from "@/lib/features/kill-switch/halts/start-halt";
import { requireOwnScope } from "@/lib/features/kill-switch/own-scope";
import { decideReview } from "@/lib/features/reviews/decide-review";
import { reviewNamed } from "@/lib/features/reviews/review";
import { nameField } from "@/lib/rules/fields";
import { messageOf, textBlock } from "./blocks";
import { link, personOf } from "./links";
import { messageId } from "./queue-messages";
import { readCommand, usage } from "./read-command";
import type { Message } from "./web-api";

const commandSchema = z.object({
  team_id: nameField,
  user_id: nameField,
  user_name: nameField.optional(),
  channel_id: nameField,
  command: nameField,
  text: z.string().default(""),
  trigger_id: nameField,
  response_url: z.url(),
});
type SlashCommand = z.infer<typeof commandSchema>;

const clickSchema = z.object({
  type: z.literal("block_actions"),
  team: z.object({ id: nameField }),
  user: z.object({ id: nameField }),
  actions: z.tuple([z.object({ action_id: z.enum(["approve", "reject"]), value: nameField })]),
  response_url: z.url(),
});

/** Tells only the person who asked. A failure of ours may have come after the deed, so only a refusal says `undone`. */
async function answer(core: Core, url: string, undone: string, act: () => Promise<Message | undefined>): Promise<void> {
  const message = await act().catch((error) => {
    if (isProblem(error)) return messageOf(error.status < 500 ? `${undone} ${error.message}` : error.message);
    core.log.error({ err: error }, "A request from Slack failed");
    return messageOf(`Checksix failed, and cannot say whether this took effect. Look at ${core.url}`);
  });
  if (!message) return;
  const body = { ...message, response_type: "ephemeral", replace_original: false };
  const { outcome, result } = await postJson(url, JSON.stringify(body));
  if (outcome !== "delivered") core.log.warn({ result }, "Slack did not take an answer");
}

async function halt(core: Core, asked: SlashCommand, wanted: NewHalt): Promise<Message> {
  const { team_id: workspace, user_id: user, channel_id: channel } = asked;
  const person = await personOf(core, { workspace, id: user });
  requireRole(person, "operator");
  const { id, seq } = await requireOwnScope(core, person, wanted.scope)
    .then(() => haltOnce(core, person.actor, madeBy(person, { ...wanted, requestId: `slack ${asked.trigger_id}` })))
    .catch(async (error) => {
      throw await withNearMatch(core, person, error);
    });
  const following = core.writer.write(async (tx) => {
    const row = { id: messageId(channel, id), kind: "halt", subject: id, channel, fallback: user };
    if (await tx.db.slackMessage.findUnique({ where: { id: row.id } })) return;
    await tx.db.slackMessage.create({ data: { ...row, at: tx.now, dueAt: tx.now } });
    tx.append({ kind: "slack.halted", actor: person.actor, facts: { id } });
  });
  // The halt holds whatever comes of this, so the answer does not wait for it.
  following.catch((error) =>
    core.log.warn({ halt: id, cause: textOfError(error) }, "No message will follow this halt"),
  );
  return messageOf(`The halt of ${describeScope(wanted.scope)} is in force, and recorded at entry ${seq}.`);
}

export async function handleCommand(core: Core, payload: unknown): Promise<void> {
  const asked = commandSchema.parse(payload);
  const undone = /^\s*link\b/i.test(asked.text) ? "Nothing was linked." : "Nothing was halted.";
  await answer(core, asked.response_url, undone, async () => {
    const command = readCommand(asked.text);
    if (command.verb === "halt") return halt(core, asked, command.halt);
    if (command.verb === "help") return messageOf(`${undone} The commands are:`, textBlock(usage(asked.command)));
    const user = { workspace: asked.team_id, id: asked.user_id };
    const name = await link(core, user, asked.user_name ?? user.id, command.code);
    return messageOf(`Your Slack account is linked. What you do here, you do as ${name}.`);
  });
}

/** The hold's own message tells of a decision. A click that comes second is told who came first. */
export async function handleClick(core: Core, payload: unknown): Promise<void> {
  const { team, user, actions, response_url } = clickSchema.parse(payload);
  const [{ action_id: decision, value: id }] = actions;
  await answer(core, response_url, "This click changed nothing.", async () => {
    const person = await personOf(core, { workspace: team.id, id: user.id });
    refuseLapsed(person);
    requireRole(person, "operator");
    requireAgent(person, await core.writer.view(rosterView), (await reviewNamed(core.db, id)).agent);
    if (decision === "approve") requireContent(person);
    await decideReview(core, person.actor, id, { decision, note: "Decided in Slack." });
    return undefined;
  });
}
