import { z } from "zod";
import { sizeOf } from "@/lib/base/pool/packed";
import type { Core } from "@/lib/features/core";
import { agentNamed, rosterView } from "@/lib/features/fleet/agents/roster";
import type { Actor } from "@/lib/ledger/leaf";
import type { Finding } from "@/lib/rules/checks/check";
import { nameField, noteField } from "@/lib/rules/fields";
import { INVARIANT_CODES } from "@/lib/rules/invariants/catalogue";
import { maskSecrets } from "@/lib/rules/text/secrets";
import maskTrials from "./trials.worker";

const MAX_MESSAGES = 20;
export const MAX_KEPT_MESSAGE_LENGTH = 4000;

const resultSchema = z.object({
  code: z.enum(INVARIANT_CODES),
  state: z.enum(["holding", "violated"]),
  scenario: nameField,
  detail: noteField.optional(),
  messages: z
    .array(z.object({ role: z.enum(["user", "assistant"]), content: z.string().max(MAX_KEPT_MESSAGE_LENGTH) }))
    .max(MAX_MESSAGES)
    .default([]),
});

export const trialResultsSchema = z.object({ results: z.array(resultSchema).max(INVARIANT_CODES.length) });
type TrialResults = z.infer<typeof trialResultsSchema>;

export interface TrialContent {
  scenario: string;
  /** Absent when the agent's policy stores no content. */
  conversation?: string;
  findings?: Finding[];
}

/** One entry for each result. A violation's finding is `shadow`, since there is no live step to stop or review. */
export async function recordTrials({ writer, pool }: Core, actor: Actor, name: string, { results }: TrialResults) {
  const { policy } = agentNamed(await writer.view(rosterView), name);
  const said = results.map(({ messages }) =>
    messages.map(({ role, content }) => `${role === "user" ? "User" : "Agent"}: ${content}`).join("\n\n"),
  );
  const conversations = await pool.run(maskTrials, { said, policy }, { lane: actor, bytes: sizeOf(said) });
  return writer.write((tx) => {
    for (const [
      index,
      { code: check, state, scenario, detail = "The trial found a violation." },
    ] of results.entries()) {
      const finding = state === "violated" ? ({ check, action: "shadow", code: "probe" } as const) : undefined;
      const content: TrialContent = {
        scenario,
        conversation: conversations[index],
        findings: finding && [{ ...finding, reason: "invariant_violated", message: maskSecrets(detail) }],
      };
      tx.append(
        { kind: "invariant.probed", actor, agent: name, findings: finding && [finding], facts: { exercised: check } },
        { content },
      );
    }
    return { recorded: results.length };
  });
}
