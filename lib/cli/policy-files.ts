// What `checksix policy` does. It is apart from the command, since validating loads every check.
import { writeFile } from "node:fs/promises";
import { print, printable } from "@/lib/base/printable";
import { isProblem, messageOf, setupProblem } from "@/lib/base/problem";
import { FLEET } from "@/lib/features/fleet/agents/current-policies";
import { policyPath } from "@/lib/features/fleet/policies/paths";
import { advanceBaseVersion, inspectPolicyFile, readPolicyEdit } from "@/lib/formats/policy-file";
import { DIFF_SIGNS, diffPolicies } from "@/lib/rules/policy/diff";
import { describeFault, formatPolicy } from "@/lib/rules/policy/text";
import { callServer } from "./client";
import { EXIT } from "./exit";

const whose = (agent: string): string => (agent === FLEET ? "the fleet's policy" : `the policy of ${printable(agent)}`);

/** An unset shell variable must not turn an agent's policy into the fleet's. */
function scopeOf(agent: string | undefined): string {
  if (agent === "") throw setupProblem("empty_agent", "--agent is empty. Leave it out to mean the fleet.");
  return agent ?? FLEET;
}

export async function pull(file: string | undefined, options: { agent?: string; json?: boolean }): Promise<void> {
  const agent = scopeOf(options.agent);
  const { version, policy } = await callServer(`GET ${policyPath(agent)}`, { params: { name: agent } });
  const format = options.json || file?.toLowerCase().endsWith(".json") ? "json" : "yaml";
  const text = formatPolicy({ baseVersion: version, ...policy }, format);
  if (file === undefined || file === "-") return void process.stdout.write(text);
  await writeFile(file, text).catch((error) => {
    throw setupProblem("unwritable_file", `${file} cannot be written: ${messageOf(error)}`, error);
  });
  console.error(`Wrote version ${version} of ${whose(agent)} to ${file}.`);
}

interface PushOptions {
  agent?: string;
  note?: string;
  force?: boolean;
  dryRun?: boolean;
}

export async function push(file: string, { note, force, dryRun, ...options }: PushOptions): Promise<void> {
  const agent = scopeOf(options.agent);
  const { document, baseVersion } = await readPolicyEdit(file);
  const current = await callServer(`GET ${policyPath(agent)}`, { params: { name: agent } });
  const diff = diffPolicies(current.policy, document);
  for (const { kind, text } of diff) console.log(`${DIFF_SIGNS[kind]} ${printable(text)}`);
  if (diff.length > 0 && !force && baseVersion !== undefined && baseVersion !== current.version) {
    console.error(
      `checksix: ${file} began from version ${baseVersion}, but ${whose(agent)} is at version ${current.version}. Nothing was saved. Pull and make the edit again, or add --force to make the changes above.`,
    );
    process.exitCode = EXIT.failed;
    return;
  }
  let { version } = current;
  if (diff.length === 0) console.log(`Nothing to save: version ${version} of ${whose(agent)} is the same.`);
  else if (dryRun) console.log("Nothing was saved, as this was a dry run.");
  else {
    const request = {
      params: { name: agent },
      query: { note },
      body: document,
      headers: { "if-match": `"${version}"` },
    };
    ({ version } = await callServer(`PUT ${policyPath(agent)}`, request));
    console.log(`Saved version ${version} of ${whose(agent)}.`);
  }
  if (dryRun || baseVersion === undefined || baseVersion === version) return;
  const advanced = await advanceBaseVersion(file, baseVersion, version);
  console.error(`${advanced ? "Set" : "Before you push again, set"} baseVersion to ${version} in ${file}.`);
}

export async function check(files: string[]): Promise<void> {
  let status: number = EXIT.success;
  for (const file of files) {
    try {
      const { faults = [] } = await inspectPolicyFile(file);
      for (const fault of faults) print(`${file}: ${describeFault(fault)}`);
      if (faults.length === 0) console.log(`${printable(file)} is valid.`);
      else status = Math.max(status, EXIT.failed);
    } catch (error) {
      if (!isProblem(error)) throw error;
      console.error(`checksix: ${printable(error.message)}`);
      status = EXIT.badUse;
    }
  }
  process.exitCode = status;
}
