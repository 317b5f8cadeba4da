// Times every default check, with the mask for storage, on one step. Usage: npm run bench:checks -- [TRANSCRIPTS…]

import { textOf } from "@/lib/base/json";
import { readTranscripts } from "@/lib/formats/transcripts/read-transcripts";
import { lettersIn, printsOf } from "@/lib/rules/inversion/fingerprints";
import { OutputIndex } from "@/lib/rules/inversion/output-index";
import { OfflineRun } from "@/lib/rules/judging/offline-run";
import { effectivePolicy } from "@/lib/rules/policy/effective";
import { storedStep } from "@/lib/rules/run/stored-step";
import type { Step } from "@/lib/rules/step";
import { HOSTILE_PIECES, hostileText } from "@/lib/rules/text/fixtures/hostile-texts";
import { StepText } from "@/lib/rules/text/step-text";
import { PEER_OUTPUT } from "./steps/workload";

const POLICY = effectivePolicy();
const MIB = 1024 * 1024;
const STAGES = ["observe", "respond"] as const;

/** A live observation is also searched for what other agents have written. */
const outputs = new OutputIndex();
outputs.add({ agent: "peer", runId: 1, seq: 1 }, { prints: printsOf(PEER_OUTPUT) });

/** The best of several tries, since anything slower is the machine's doing. */
function timeMs(stage: (typeof STAGES)[number], text: string, tries: number): number {
  // A text from the network is flat, not a view into a longer one.
  const content = Buffer.from(text).toString();
  const timesMs = Array.from({ length: tries }, () => {
    const step: Step = { id: "1", run: "1", stage, content };
    const startedMs = performance.now();
    const peers = { match: stage === "observe" ? outputs.match("bench", lettersIn(content)) : undefined };
    const stepText = new StepText(step, POLICY);
    storedStep(step, POLICY, stepText);
    const { reason } = new OfflineRun("bench", POLICY).take(step, { circumstances: { peers }, text: stepText });
    if (reason === "check_failed") throw new Error(`A check failed on ${JSON.stringify(text.slice(0, 30))}.`);
    return performance.now() - startedMs;
  });
  return Math.min(...timesMs);
}

async function textOfRuns(path: string): Promise<string> {
  const texts = new Set<string>();
  for await (const transcript of readTranscripts([path])) {
    if (transcript.fault !== undefined) throw new Error(transcript.fault);
    for (const step of transcript.steps) {
      if (step.stage !== "decide") texts.add(textOf(step.stage === "act" ? step.output : step.content));
    }
  }
  return [...texts].join("\n");
}

function meanMs(stage: (typeof STAGES)[number], text: string, length: number): number {
  const count = Math.min(500, Math.ceil(text.length / length) - 1) || 1;
  const timesMs = Array.from({ length: count }, (_, at) =>
    timeMs(stage, text.slice(at * length, (at + 1) * length), 15),
  );
  return timesMs.reduce((sum, one) => sum + one) / count;
}

const files = process.argv.slice(2);
for (const path of files) {
  const text = await textOfRuns(path);
  for (const stage of STAGES) {
    const [short, long] = [meanMs(stage, text, 500), meanMs(stage, text, 100_000)];
    console.log(
      `${path}, ${stage}: ${(1000 * short).toFixed(0)} µs for 500 characters, ${long.toFixed(1)} ms for 100,000`,
    );
  }
}

if (files.length === 0) {
  const results = STAGES.flatMap((stage) =>
    HOSTILE_PIECES.map((piece) => ({ stage, piece, smallMs: timeMs(stage, hostileText(piece, MIB / 16), 2) })),
  ).sort((a, b) => b.smallMs - a.smallMs);
  console.log(`The slowest of ${results.length} hostile texts. Linear is 64 times as long at 4 MiB as at 64 KiB.`);
  for (const { stage, piece, smallMs } of results.slice(0, 10)) {
    const largeMs = timeMs(stage, hostileText(piece, 4 * MIB), 1);
    console.log(
      `${stage} ${JSON.stringify(piece)}: ${smallMs.toFixed(0)} ms at 64 KiB, ${largeMs.toFixed(0)} ms at 4 MiB`,
    );
  }
}
