// What `checksix policy` does. It is apart from the command, since validating loads every check.
import { mkdir, writeFile } from "node:fs/promises";
import { dirname } from "node:path";
import { print, printable } from "@/lib/base/printable";
import { isProblem, messageOf, setupProblem } from "@/lib/base/problem";
import { policyParams, policyPath } from "@/lib/features/fleet/policies/paths";
import { advanceBaseVersion, inspectPolicyFile, readPolicyEdit } from "@/lib/formats/policy-file";
import { fileFor, isFolder, type PolicyFile, policyFilesIn } from "@/lib/formats/policy-folder";
import { describePolicyOf, FLEET, namesOf, ownerOf, type PolicyOwner, sameOwner } from "@/lib/rules/layers/owner";
import { DIFF_SIGNS, diffPolicies } from "@/lib/rules/policy/diff";
import { describeFault, formatPolicy } from "@/lib/rules/policy/text";
import { callServer } from "./client";
import { EXIT } from "./exit";
import { warnOfTags } from "./warn-of-tags";

type Named = Partial<PolicyOwner>;

const whose = (owner: PolicyOwner): string => printable(describePolicyOf(owner));

/** An unset shell variable must not turn an agent's policy into the fleet's. */
function ownerNamed(named: Named): PolicyOwner {
  for (const option of ["agent", "tag"] as const)
    if (named[option] === "")
      throw setupProblem(`empty_${option}`, `--${option} is empty. Leave it out to mean the fleet.`);
  return ownerOf(named);
}

function refuseOwner({ agent, tag }: Named): void {
  if ((agent ?? tag) !== undefined)
    throw setupProblem(
      "folder_with_owner",
      "In a folder, each file's name says whose it is. Leave out --agent and --tag.",
    );
}

const inForce = (owner: PolicyOwner) => callServer(`GET ${policyPath(owner)}`, { params: policyParams(owner) });

/** The tags and agents whose policies set something, and have none of these files. */
async function lackingFiles(files: PolicyFile[]): Promise<PolicyOwner[]> {
  const { policies } = await callServer("GET /v1/policies");
  return policies.map(ownerOf).filter((owner) => !files.some((file) => sameOwner(file.owner, owner)));
}

const unwritable = (path: string) => (error: unknown) => {
  throw setupProblem("unwritable_file", `${path} cannot be written: ${messageOf(error)}`, error);
};

async function pullFile(file: string | undefined, owner: PolicyOwner, json?: boolean): Promise<void> {
  const { version, policy } = await inForce(owner);
  const format = json || file?.toLowerCase().endsWith(".json") ? "json" : "yaml";
  const text = formatPolicy({ baseVersion: version, ...policy }, format);
  if (file === undefined || file === "-") return void process.stdout.write(text);
  await writeFile(file, text).catch(unwritable(file));
  console.error(`Wrote version ${version} of ${whose(owner)} to ${printable(file)}.`);
}

export async function pull(path: string | undefined, { json, ...named }: Named & { json?: boolean }): Promise<void> {
  if (path === undefined || !(await isFolder(path))) return pullFile(path, ownerNamed(named), json);
  refuseOwner(named);
  await mkdir(path, { recursive: true }).catch(unwritable(path));
  const files = await policyFilesIn(path, { mayBeEmpty: true });
  const owners = files.map(({ owner }) => owner);
  const added = [...(owners.includes(FLEET) ? [] : [FLEET]), ...(await lackingFiles(files))];
  for (const owner of added) {
    const file = fileFor(path, owner, [...owners, ...added], json ? "json" : "yaml");
    await mkdir(dirname(file), { recursive: true }).catch(unwritable(file));
    await pullFile(file, owner, json);
  }
  for (const { file, owner } of files) await pullFile(file, owner);
}

interface PushOptions extends Named {
  note?: string;
  force?: boolean;
  prune?: boolean;
  dryRun?: boolean;
}

/** With no file, the policy is to be emptied. */
type Wanted = { owner: PolicyOwner; file?: string; document: object; baseVersion?: number };

async function readWanted(path: string, { prune, ...named }: PushOptions): Promise<Wanted[]> {
  if (!(await isFolder(path))) {
    if (prune) throw setupProblem("prune_needs_folder", `--prune is for a folder, and ${path} is none.`);
    return [{ owner: ownerNamed(named), file: path, ...(await readPolicyEdit(path)) }];
  }
  refuseOwner(named);
  const files = await policyFilesIn(path);
  const wanted: Wanted[] = [];
  for (const file of files) wanted.push({ ...file, ...(await readPolicyEdit(file.file)) });
  for (const owner of await lackingFiles(files)) {
    if (prune) wanted.push({ owner, document: {} });
    else console.error(`There is no file for ${whose(owner)}, which stays as it is. --prune would empty it.`);
  }
  return wanted;
}

/** Prints what would change, and why it cannot. */
async function compare({ owner, file = "", document, baseVersion }: Wanted, force?: boolean) {
  const { version, policy } = await inForce(owner);
  const diff = diffPolicies(policy, document);
  console.log(
    diff.length > 0
      ? `Changes to ${whose(owner)}:`
      : `Nothing to save: version ${version} of ${whose(owner)} is the same.`,
  );
  for (const { kind, text } of diff) console.log(`${DIFF_SIGNS[kind]} ${printable(text)}`);
  const isStale = diff.length > 0 && !force && baseVersion !== undefined && baseVersion !== version;
  if (isStale)
    console.error(
      `checksix: ${printable(file)} began from version ${baseVersion}, but ${whose(owner)} is at version ${version}. Nothing was saved. Pull and make the edit again, or add --force to make the changes above.`,
    );
  return { version, isChanged: diff.length > 0, isStale };
}

export async function push(path: string, options: PushOptions): Promise<void> {
  const { note, force, dryRun } = options;
  const edits = [];
  for (const wanted of await readWanted(path, options)) edits.push({ ...wanted, ...(await compare(wanted, force)) });
  if (edits.some(({ isStale }) => isStale)) {
    process.exitCode = EXIT.failed;
    return;
  }
  const policies = edits
    .filter(({ isChanged }) => isChanged)
    .map(({ owner, document, version }) => ({ ...namesOf(owner), policy: document, baseVersion: version }));
  // To empty the policy of a tag that is no longer used is no mistake.
  await warnOfTags(edits.flatMap(({ owner, file }) => (owner.tag && file ? owner.tag : [])));
  if (policies.length > 0) await callServer("POST /v1/policies", { body: { policies, note, dryRun } });
  if (dryRun) return console.log("Nothing was saved, as this was a dry run.");
  for (const { owner, file, baseVersion, isChanged, version: before } of edits) {
    const version = isChanged ? before + 1 : before;
    if (isChanged) console.log(`Saved version ${version} of ${whose(owner)}.`);
    if (file === undefined || baseVersion === undefined || baseVersion === version) continue;
    const advanced = await advanceBaseVersion(file, baseVersion, version);
    console.error(
      `${advanced ? "Set" : "Before you push again, set"} baseVersion to ${version} in ${printable(file)}.`,
    );
  }
}

const filesAt = async (path: string): Promise<string[]> =>
  (await isFolder(path)) ? (await policyFilesIn(path)).map(({ file }) => file) : [path];

export async function check(paths: string[]): Promise<void> {
  let status: number = EXIT.success;
  for (const file of (await Promise.all(paths.map(filesAt))).flat()) {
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
