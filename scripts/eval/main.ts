// Measures the checks on public data. Usage: npm run eval -- [DATA_FOLDER] [--only PART]
import { existsSync } from "node:fs";
import { parseArgs } from "node:util";
import { evaluateChecks } from "./checks";
import { evaluateInvariants } from "./invariants";
import { evaluateInversion } from "./inversion";
import { evaluateLedger } from "./ledger";
import { evaluateRules } from "./rules";

const PARTS = {
  checks: evaluateChecks,
  inversion: evaluateInversion,
  invariants: evaluateInvariants,
  ledger: evaluateLedger,
  rules: evaluateRules,
};

const { values, positionals } = parseArgs({ allowPositionals: true, options: { only: { type: "string" } } });
const [dataFolder = "../shared/data"] = positionals;
const chosen = Object.entries(PARTS).filter(([name]) => (values.only ?? name) === name);

if (!existsSync(dataFolder) || chosen.length === 0) {
  if (!existsSync(dataFolder)) console.error(`There is no folder ${dataFolder}.`);
  console.error(`Usage: npm run eval -- DATA_FOLDER [--only ${Object.keys(PARTS).join("|")}]`);
  process.exit(2);
}

for (const [name, evaluate] of chosen) {
  console.log(`\n${name}`);
  for (const { measure, measured, target } of await evaluate(dataFolder)) {
    const mark = target ? (target.met ? "met   " : "MISSED") : "      ";
    console.log(`  ${mark} ${measure}: ${measured}${target ? `; target ${target.text}` : ""}`);
    if (target && !target.met) process.exitCode = 1;
  }
}
