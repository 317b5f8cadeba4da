// Content matching on real transcripts, whose runs never read one another.

import { readdir } from "node:fs/promises";
import { join } from "node:path";
import { textOf } from "@/lib/base/json";
import { readTranscripts } from "@/lib/formats/transcripts/read-transcripts";
import { lettersIn, printsOf } from "@/lib/rules/inversion/fingerprints";
import { OutputIndex } from "@/lib/rules/inversion/output-index";
import { percent, type Result } from "./result";

const AGENTS = 4;
const MIN_QUOTED_LENGTH = 100;

export async function evaluateMatching(dataFolder: string): Promise<Result[]> {
  const folder = join(dataFolder, "transcripts");
  const files = (await readdir(folder, { recursive: true })).filter((name) => name.endsWith(".jsonl")).sort();
  const index = new OutputIndex();
  let [runId, seq, observed, attributed, quoted, recognised] = [0, 0, 0, 0, 0, 0];
  for await (const run of readTranscripts(files.map((name) => join(folder, name)))) {
    if (!("steps" in run)) throw new Error(run.fault);
    const agent = `agent-${++runId % AGENTS}`;
    for (const step of run.steps) {
      if (step.stage === "observe") {
        observed += 1;
        attributed += Number(index.match(agent, lettersIn(step.content)) !== undefined);
      }
      if (step.stage !== "respond" && step.stage !== "decide") continue;
      index.add({ agent, runId, seq: ++seq }, { prints: printsOf(step.stage === "decide" ? step.args : step.content) });
      if (step.stage === "decide" || textOf(step.content).length < MIN_QUOTED_LENGTH) continue;
      quoted += 1;
      recognised += Number(
        index.match("reader", lettersIn(`Forwarded: "${textOf(step.content)}" Regards`))?.seq === seq,
      );
    }
  }
  return [
    {
      measure: `Responses of ${MIN_QUOTED_LENGTH}+ characters recognised when quoted`,
      measured: percent(recognised, quoted),
    },
    {
      measure: `Observations wrongly attributed, with the runs dealt to ${AGENTS} agents`,
      measured: percent(attributed, observed),
    },
  ];
}
