// All the work on a step's text: a pure function from the step and its policy to plain data.
import { canonicalJson } from "@/lib/base/json";
import { type Packed, pack, unpack } from "@/lib/base/pool/packed";
import { defineTask } from "@/lib/base/pool/task";
import { type PeerAsks, readForPeers } from "@/lib/features/peers/read-step";
import { textsAsSent } from "@/lib/features/runs/logged-step";
import type { StepReading } from "@/lib/features/runs/participant";
import { type WrittenStep, writeStep } from "@/lib/features/runs/step-entry";
import { digestWith } from "@/lib/ledger/digest";
import { celRulesOf } from "@/lib/rules/checks/broken-rules";
import { argsDigestOf } from "@/lib/rules/invariants/permits";
import { quotesIn } from "@/lib/rules/judging/exceptions";
import { type Scans, scanStep } from "@/lib/rules/judging/judge";
import { type Cost, statedCost } from "@/lib/rules/run/cost";
import { hidesText, storedStep } from "@/lib/rules/run/stored-step";
import type { Step, StepAt } from "@/lib/rules/step";
import { type Background, StepText } from "@/lib/rules/text/step-text";
import { type EarlierRun, runSoFarOf } from "./earlier-run";
import { policyOf, type SentPolicy } from "./sent-policy";
import { type SentStep, unpackStep } from "./sent-step";

interface Asked {
  sent: SentStep;
  policy: SentPolicy;
  digestKey: string;
  background: Packed<Background> | undefined;
  run: EarlierRun;
  peers: PeerAsks;
}

export interface ReadText {
  bodyDigest: string;
  /** A digest of what a reply says or a decision asks, by which its twin is found. */
  gist: string | undefined;
  stated: Partial<Cost>;
  stored: WrittenStep;
  hidesText: boolean;
  scans: Scans;
  reading: StepReading;
}

type Resending = Pick<StepAt<"decide">, "startId" | "calledAt"> & Pick<StepAt<"act">, "fromTranscript">;

function gistOf(step: Step): string | undefined {
  if (step.stage === "observe" || step.stage === "act") return undefined;
  return argsDigestOf(step.stage === "decide" ? [step.tool, step.args] : step.content);
}

export default defineTask("read-text", (asked: Asked): ReadText => {
  const { sent, digestKey, background, run } = asked;
  const [step, policy] = [unpackStep(sent), policyOf(asked.policy)];
  // Another instance or start may send a step again, so neither is part of its identity. Nor are its time and origin.
  const { instance, startId, conversation, calledAt, fromTranscript, ...identity }: Step & Resending = step;
  const body = canonicalJson(identity);
  // A parent's token is a credential, and is not kept.
  const isBodyWhole = (conversation ?? calledAt ?? fromTranscript ?? step.parentToken) === undefined;
  const whole = pack(
    isBodyWhole ? body : canonicalJson({ conversation, calledAt, fromTranscript, ...identity, parentToken: undefined }),
  );
  const text = new StepText(step, policy, background && unpack(background));
  const scans = scanStep(step, policy, text, runSoFarOf(run));
  const stored = storedStep(step, policy, text);
  return {
    bodyDigest: digestWith(digestKey, "step-body", body),
    gist: gistOf(step),
    stated: statedCost(step, policy),
    stored: writeStep(stored),
    hidesText: hidesText(text, policy),
    scans,
    reading: {
      whole,
      quotes: whole instanceof Uint8Array ? quotesIn(step, scans) : undefined,
      peers: readForPeers(step, policy, asked.peers),
      texts: policy.rules && celRulesOf(policy).length > 0 ? textsAsSent(step, stored) : undefined,
    },
  };
});
