import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { z } from "zod";
import { canonicalJson } from "@/lib/base/json";
import { verifyConsistency, verifyInclusion } from "@/lib/ledger/proofs";
import { type Evaluation, percent, type Result } from "./result";

const hash = z
  .string()
  .nullish()
  .transform((text) => Buffer.from(text ?? "", "base64"));
const common = {
  proof: z
    .array(hash)
    .nullable()
    .transform((proof) => proof ?? []),
  wantErr: z.boolean(),
};
const inclusionSchema = z.object({ leafIdx: z.number(), treeSize: z.number(), root: hash, leafHash: hash, ...common });
const consistencySchema = z.object({ size1: z.number(), size2: z.number(), root1: hash, root2: hash, ...common });

function allOf(measure: string, outcomes: boolean[]): Result {
  const right = outcomes.filter(Boolean).length;
  return {
    measure,
    measured: percent(right, outcomes.length),
    target: { text: "all", met: right > 0 && right === outcomes.length },
  };
}

export const evaluateLedger: Evaluation = async (dataFolder) => {
  const read = (...path: string[]) => readFileSync(join(dataFolder, ...path), "utf8");
  const cases = <Case>(name: string, schema: z.ZodType<Case>) =>
    read("merkle", name)
      .trim()
      .split("\n")
      .map((line) => schema.parse(JSON.parse(line)));
  return [
    allOf(
      "RFC 6962 inclusion cases judged right",
      cases("inclusion.jsonl", inclusionSchema).map(
        (each) => verifyInclusion(each.leafIdx, each.treeSize, each.leafHash, each.proof, each.root) !== each.wantErr,
      ),
    ),
    allOf(
      "RFC 6962 consistency cases judged right",
      cases("consistency.jsonl", consistencySchema).map(
        (each) => verifyConsistency(each.size1, each.size2, each.proof, each.root1, each.root2) !== each.wantErr,
      ),
    ),
    allOf(
      "RFC 8785 files reproduced",
      readdirSync(join(dataFolder, "canonical-json", "input")).map(
        (name) =>
          canonicalJson(JSON.parse(read("canonical-json", "input", name))) === read("canonical-json", "output", name),
      ),
    ),
  ];
};
