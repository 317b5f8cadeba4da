// Restarting the server is the first thing people try when a store fails, and it must not lift a halt.
import { existsSync, mkdirSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { z } from "zod";
import type { Core } from "@/lib/features/core";
import type { Actor } from "@/lib/ledger/leaf";
import { newHaltSchema } from "./halts/start-halt";

const requestedHaltSchema = newHaltSchema.extend({
  id: z.string().regex(/^halt_\w+$/),
  at: z.int(),
  teamMayRelease: z.boolean().default(false),
  taggedAgents: z.array(z.string()).default([]),
  actor: z.custom<Actor>((actor) => typeof actor === "string"),
});
export type RequestedHalt = z.infer<typeof requestedHaltSchema>;

const folderOf = (core: Core): string => join(core.settings.dataFolder, "unrecorded-halts");

/** The disk may be the very thing that failed, and the halt holds in memory regardless. */
function attempt<Result>(core: Core, failure: string, work: () => Result): Result | undefined {
  try {
    return work();
  } catch (error) {
    core.log.error({ err: error }, failure);
    return undefined;
  }
}

export function keepHalt(core: Core, halt: RequestedHalt): void {
  attempt(core, "An unrecorded halt could not be saved, and would not survive a restart", () => {
    mkdirSync(folderOf(core), { recursive: true, mode: 0o700 });
    writeFileSync(join(folderOf(core), `${halt.id}.json`), JSON.stringify(requestedHaltSchema.parse(halt)));
  });
}

export function forgetKeptHalt(core: Core, id: string): void {
  attempt(core, "A saved halt could not be removed", () => rmSync(join(folderOf(core), `${id}.json`), { force: true }));
}

export function readKeptHalts(core: Core): RequestedHalt[] {
  const folder = folderOf(core);
  const read = (file: string) => requestedHaltSchema.parse(JSON.parse(readFileSync(join(folder, file), "utf8")));
  return (existsSync(folder) ? readdirSync(folder) : [])
    .flatMap((file) => attempt(core, `The saved halt ${file} cannot be read`, () => read(file)) ?? [])
    .sort((a, b) => a.at - b.at);
}
