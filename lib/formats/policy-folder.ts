// A fleet's policies as files: fleet.yaml, tags/TAG.yaml and agents/NAME.yaml.
import { readdir, stat } from "node:fs/promises";
import { join, sep } from "node:path";
import { unescape as percentDecoded } from "node:querystring";
import { messageOf, setupProblem } from "@/lib/base/problem";
import { describePolicyOf, FLEET, ownerOf, type PolicyOwner, sameOwner } from "@/lib/rules/layers/owner";

export interface PolicyFile {
  file: string;
  owner: PolicyOwner;
}

const LAYOUT = "A folder of policies holds fleet.yaml, tags/TAG.yaml and agents/NAME.yaml.";
const EXTENSION = /\.(?:ya?ml|json)$/i;
/** Deeper than any policy belongs, so that one in the wrong place is noticed, and a loop of links ends. */
const MAX_DEPTH = 4;

export const isFolder = async (path: string): Promise<boolean> =>
  (await stat(path).catch(() => undefined))?.isDirectory() ?? (path.endsWith("/") || path.endsWith(sep));

/** Each as the parts of its path. Hidden files, and those of other kinds, are no policies. */
async function filesUnder(folder: string, parts: string[] = []): Promise<string[][]> {
  const names = await readdir(join(folder, ...parts)).catch((error) => {
    throw setupProblem("unreadable_file", `Cannot read ${join(folder, ...parts)}: ${messageOf(error)}`, error);
  });
  const files: string[][] = [];
  for (const name of names.filter((each) => !each.startsWith(".")).sort()) {
    if (EXTENSION.test(name)) files.push([...parts, name]);
    else if (parts.length < MAX_DEPTH && (await isFolder(join(folder, ...parts, name))))
      files.push(...(await filesUnder(folder, [...parts, name])));
  }
  return files;
}

function ownerAt(parts: string[]): PolicyOwner | undefined {
  const name = percentDecoded((parts.at(-1) ?? "").replace(EXTENSION, ""));
  const folder = parts.slice(0, -1).join("/").toLowerCase();
  if (folder === "tags") return ownerOf({ tag: name });
  if (folder === "agents") return ownerOf({ agent: name });
  return folder === "" && name.toLowerCase() === "fleet" ? FLEET : undefined;
}

/** A policy in the wrong place is an error: passing over it would leave it out of force, unnoticed. */
export async function policyFilesIn(folder: string, { mayBeEmpty = false } = {}): Promise<PolicyFile[]> {
  const found: PolicyFile[] = [];
  for (const parts of await filesUnder(folder)) {
    const [file, owner] = [join(folder, ...parts), ownerAt(parts)];
    if (!owner) throw setupProblem("misplaced_policy", `It is not clear whose policy ${file} is. ${LAYOUT}`);
    const twin = found.find((other) => sameOwner(other.owner, owner));
    if (twin)
      throw setupProblem("repeated_policy", `${twin.file} and ${file} are both ${describePolicyOf(owner)}. Keep one.`);
    found.push({ file, owner });
  }
  if (found.length === 0 && !mayBeEmpty) throw setupProblem("no_policies", `${folder} holds no policy. ${LAYOUT}`);
  return found;
}

/** What a file's name cannot hold on some system, or would hide it. */
const UNSAFE = /^\.|[%/\\:*?"<>|]/g;
const percentEncoded = (character: string) => `%${character.charCodeAt(0).toString(16).toUpperCase()}`;

/** Names that differ only in case would be one file on macOS and Windows, so their capitals are encoded too. */
export function fileFor(folder: string, owner: PolicyOwner, all: PolicyOwner[], extension: string): string {
  const kind = owner.tag ? "tag" : "agent";
  const name = owner[kind];
  if (name === "") return join(folder, `fleet.${extension}`);
  const hasTwin = all.some((other) => other[kind] !== name && other[kind].toLowerCase() === name.toLowerCase());
  const unsafe = hasTwin ? new RegExp(`${UNSAFE.source}|[A-Z]`, "g") : UNSAFE;
  return join(folder, `${kind}s`, `${name.replace(unsafe, percentEncoded)}.${extension}`);
}
