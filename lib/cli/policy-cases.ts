// What `checksix policy test` does.
import { nameOfFile } from "@/lib/base/files/read";
import { print, printable } from "@/lib/base/printable";
import { plural } from "@/lib/base/words";
import { Policies } from "@/lib/features/fleet/agents/current-policies";
import { readPolicyCases } from "@/lib/formats/policy-cases";
import { readPolicyFile } from "@/lib/formats/policy-file";
import { isFolder, policyFilesIn } from "@/lib/formats/policy-folder";
import { linesOfExplanation } from "@/lib/offline/audit/report";
import { testCase } from "@/lib/offline/test-policy";
import { askedRulesOf } from "@/lib/rules/checks/asked-rules";
import { celRulesOf } from "@/lib/rules/checks/broken-rules";
import type { Finding } from "@/lib/rules/checks/check";
import { nameOfFinding } from "@/lib/rules/finding-names";
import { layeredPolicy } from "@/lib/rules/layers/layers";
import { FLEET } from "@/lib/rules/layers/owner";
import { EXIT } from "./exit";

const linesOf = (finding: Finding): string[] => [
  `${finding.action} by ${nameOfFinding(finding)}: ${finding.message}`,
  ...(finding.explanation ? linesOfExplanation(finding.explanation).map((line) => `  ${line}`) : []),
];

function remark(words: string, names: Iterable<string>): void {
  const list = [...names].join(", ");
  if (list) console.error(printable(`checksix: ${words}: ${list}.`));
}

/** A single file is taken as the only policy. */
async function readPolicies(path: string): Promise<Policies> {
  const policies = new Policies();
  for (const { file, owner } of (await isFolder(path)) ? await policyFilesIn(path) : [{ file: path, owner: FLEET }])
    policies.set(owner, { version: 1, document: await readPolicyFile(file) });
  return policies;
}

export async function testPolicy(path: string, files: string[]): Promise<void> {
  const policies = await readPolicies(path);
  const [inCel, inWords, broken] = [new Set<string>(), new Set<string>(), new Set<string>()];
  let [passed, failed] = [0, 0];
  for (const file of files) {
    for (const given of await readPolicyCases(file)) {
      const policy = layeredPolicy(policies.layersOf(given.agent));
      const result = testCase(policy, given, Date.now());
      for (const { name } of celRulesOf(policy)) inCel.add(name);
      for (const { name } of askedRulesOf(policy)) inWords.add(name);
      for (const name of result.broken) broken.add(name);
      if (result.faults.length === 0) {
        passed += 1;
        print(`ok    ${given.name}`);
        continue;
      }
      failed += 1;
      print(`FAIL  ${given.name} (${nameOfFile(file)}, line ${given.line})`);
      for (const line of [...result.faults, ...result.findings.flatMap(linesOf)]) print(`      ${line}`);
    }
  }
  print(`${plural(passed, "case")} passed, and ${failed || "none"} failed.`);
  remark(
    "no case breaks these rules",
    [...inCel].filter((name) => !broken.has(name)),
  );
  remark("rules in plain words need a model, so these were left out", inWords);
  if (failed > 0) process.exitCode = EXIT.failed;
}
