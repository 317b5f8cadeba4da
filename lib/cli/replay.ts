import type { Command } from "commander";
import { print, printable } from "@/lib/base/printable";
import { isProblem, messageOf, Problem, setupProblem } from "@/lib/base/problem";
import { readSettings } from "@/lib/base/settings";
import { HOUR_MS } from "@/lib/base/time";
import { stepAnswerSchema } from "@/lib/features/runs/answers";
import { PAST_TENSE, Tally } from "@/lib/offline/audit/wording";
import type { Step } from "@/lib/rules/step";
import { callServer } from "./client";
import { EXIT } from "./exit";

/** In case the command is killed before it can revoke the key. */
const KEY_LIFE_MS = HOUR_MS;

interface Key {
  key: string;
  /** Set if the key was made for this replay. */
  borrowedId?: string;
}

async function borrowKey(agent: string): Promise<Key> {
  const options = {
    label: "replay",
    purpose: "replay",
    expiresAt: new Date(Date.now() + KEY_LIFE_MS).toISOString(),
  } as const;
  try {
    const { id, key } = await callServer("POST /v1/agents/{name}/keys", { params: { name: agent }, body: options });
    return { key, borrowedId: id };
  } catch (error) {
    if (isProblem(error) && (error.status === 403 || error.code === "too_many_keys"))
      throw setupProblem(error.code, `${error.message} Or set CHECKSIX_TOKEN to the agent's own key.`);
    if (!isProblem(error) || error.status !== 404) throw error;
  }
  const { key, keyId } = await callServer("POST /v1/agents", { body: { name: agent, ...options } });
  console.error(`Registered the agent ${printable(agent)}.`);
  return { key, borrowedId: keyId };
}

async function keyFor(agent: string): Promise<Key> {
  const key = readSettings().token?.trim();
  if (!key?.startsWith("c6k_")) return borrowKey(agent);
  const { name } = await callServer("GET /v1/me");
  if (name !== agent)
    throw setupProblem("wrong_key", printable(`CHECKSIX_TOKEN is the key of ${name}, not of ${agent}.`));
  console.error(
    "With the agent's own key, a rule's `now` is the server's time. For the transcript's, use an admin's token.",
  );
  return { key };
}

async function replay(files: string[], { agent }: { agent: string }): Promise<void> {
  const { replayTranscripts } = await import("@/lib/offline/audit/replay");
  const { readTranscripts } = await import("@/lib/formats/transcripts/read-transcripts");
  // Taken at the first step, so that a mistyped file name leaves no agent behind.
  let key: Promise<Key> | undefined;
  const send = async (step: Step) => {
    key ??= keyFor(agent);
    const headers = { authorization: `Bearer ${(await key).key}` };
    const answer = stepAnswerSchema.parse(await callServer("POST /v1/steps", { body: step, headers }));
    // Without `halt`, it is the answer that an earlier replay got, and it ends only that run.
    if (answer.halt)
      throw new Problem(500, "kill_switch", `The kill switch stopped the replay. ${printable(answer.message)}`);
    return answer;
  };
  const giveBack = async () => {
    const id = (await key?.catch(() => undefined))?.borrowedId;
    if (!id) return;
    await callServer("DELETE /v1/keys/{id}", { params: { id } }).catch((error) =>
      console.error(`The replay's key was not revoked, and expires within an hour. ${messageOf(error)}`),
    );
  };
  process.once("SIGINT", () => giveBack().then(() => process.kill(process.pid, "SIGINT")));

  const tally = new Tally();
  try {
    await replayTranscripts(readTranscripts(files), send, (result) => {
      if (result.fault !== undefined) {
        console.error(`checksix: ${printable(result.fault)}`);
        process.exitCode = EXIT.badUse;
      } else if ("id" in result) {
        tally.add(result);
        const { id, stoppedBy } = result;
        if (stoppedBy) print(`${id} was ${PAST_TENSE[stoppedBy.outcome]}. ${stoppedBy.message}`);
      }
    });
  } finally {
    await giveBack();
    if (tally.runs > 0) console.log(`Replayed ${tally}.`);
  }
}

export function addReplay(program: Command): void {
  program
    .command("replay")
    .summary("Send transcripts through a server")
    .description("Send transcripts through a running server. Sending them again records nothing twice")
    .argument("<files...>", "transcripts, or - for standard input")
    .requiredOption("--agent <name>", "the agent to record them under (required)")
    .addHelpText(
      "after",
      "\nCHECKSIX_TOKEN is the agent's key, or an admin's token.\nOnly with an admin's token do rules go by the transcript's clock.",
    )
    .action(replay);
}
