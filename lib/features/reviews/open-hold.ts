import { newId } from "@/lib/base/ids";
import { credentialsView } from "@/lib/features/fleet/people/credentials-view";
import type { PendingStep } from "@/lib/features/runs/participant";
import { approval } from "@/lib/rules/checks/approval";
import type { Judgement } from "@/lib/rules/judging/judge";
import { DEFAULT_HOLD_TIMEOUT_MS } from "@/lib/rules/policy/review-settings";
import { toolPolicy } from "@/lib/rules/policy/tools";
import { electorateOf, quorumFor } from "@/lib/rules/quorum/electorate";
import { toolOf } from "@/lib/rules/run/run-progress";

/** A bare name means the agent where an agent and a person share it, so that one seat never takes two votes. */
async function seatsFor({ tx, roster }: PendingStep, names: string[]): Promise<{ voter: string }[]> {
  const { people } = await tx.view(credentialsView);
  const voterOf = (name: string) => (roster.has(name) ? `agent:${name}` : people.has(name) ? `person:${name}` : name);
  return [...new Set(names.map(voterOf))].map((voter) => ({ voter }));
}

/** Opens the review of a held step that is about to be appended, and returns its id. */
export async function openHold(pending: PendingStep, { findings, guard }: Judgement): Promise<string> {
  const { tx, step, agent, lineage, history } = pending;
  const { policy } = agent;
  const tool = toolOf(step, history);
  // What another check holds is for a person. If the tool also needs a vote, that comes afterwards.
  const held = findings.filter(({ action }) => action === "hold");
  const finding = held.find(({ check }) => check !== approval.name) ?? held[0];
  const quorum = tool !== undefined && finding?.check === approval.name ? quorumFor(policy, tool) : undefined;
  const ofTool = tool === undefined ? undefined : toolPolicy(policy, tool)?.holdTimeoutMs;
  const { row } = lineage[0];
  const id = newId("review");
  await tx.db.review.create({
    data: {
      id,
      kind: "hold",
      state: "open",
      seq: tx.nextSeq,
      at: tx.now,
      lastAt: tx.now,
      count: 1,
      agent: agent.name,
      runId: row.id,
      run: row.name,
      step: step.id,
      tool,
      check: finding?.check ?? "",
      code: finding?.code,
      peer: finding?.peer ?? guard?.peer ?? (step.stage === "observe" ? step.source?.peer : undefined),
      mutedUntil: 0,
      timeoutMs: ofTool ?? policy.holdTimeoutMs ?? DEFAULT_HOLD_TIMEOUT_MS,
      dueAt: tx.now,
      veto: quorum && (quorum.veto ?? true),
      seats: quorum && { createMany: { data: await seatsFor(pending, electorateOf(quorum, agent.name)) } },
    },
    select: { id: true },
  });
  row.heldBy ??= id;
  return id;
}
