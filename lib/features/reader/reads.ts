// Reads of the store that grow with what it holds, and the reader thread's side of running them.
import { once } from "node:events";
import { setImmediate as nextTurn } from "node:timers/promises";
import type { MessagePort } from "node:worker_threads";
import { connect } from "@/lib/base/db/connect";
import { causeOf, isDatabaseError } from "@/lib/base/db/errors";
import type { Client, Db, Sight } from "@/lib/base/db/types";
import { writeJson } from "@/lib/base/json";
import { type Reply, refusalOf } from "@/lib/base/pool/task";
import type { Settings } from "@/lib/base/settings";
import { dbSeenWith } from "@/lib/features/fleet/teams/seen-by";

/** On the reader thread, `db` is a read-only connection of the read's own, filtered as the core's was that asked. */
export interface Source {
  db: Db;
  settings: Settings;
}

/** Its arguments are small, plain data. It gives an answer, or the parts of a file. */
type Reading = (source: Source, ...args: never[]) => Promise<unknown>;
type ArgsOf<Given> = Given extends (source: Source, ...args: infer Args) => unknown ? Args : never;

/** A read that has not been run yet. */
export class Read<Value> {
  constructor(
    readonly order: { file: string; name: string; args: unknown[] },
    /** For when it is known to be small. */
    readonly inPlace: (source: Source) => Promise<Value>,
  ) {}
}

/** The thread fills `piece`, posts its length, and waits to be asked for the next. Closing the port ends the read. */
export interface Outlet {
  port: MessagePort;
  piece: Uint8Array;
}

export type Order = Read<unknown>["order"] & { settings: Settings; outlet?: Outlet; sight?: Sight };
export type Outcome = Reply<unknown> | { databaseFailure: string };

const isFile = (value: unknown): value is AsyncIterable<string> =>
  typeof value === "object" && value !== null && Symbol.asyncIterator in value;

async function pour(value: unknown, { port, piece }: Outlet, left: AbortSignal): Promise<void> {
  const encoder = new TextEncoder();
  function hand(length: number) {
    port.postMessage(length);
    return once(port, "message", { signal: left });
  }
  // The answer begins at once, however long the first match takes.
  await hand(0);
  for await (let rest of isFile(value) ? value : [writeJson(value)]) {
    while (rest !== "") {
      const { read, written } = encoder.encodeInto(rest, piece);
      await hand(written);
      rest = rest.slice(read);
    }
    // SQLite answers without ever yielding, and other reads share this thread.
    await nextTurn(undefined, { signal: left });
  }
}

async function serve(reading: Reading, { settings, args, outlet, sight }: Order): Promise<Outcome> {
  const left = new AbortController();
  // A port tells of its closing only while it is listened to.
  outlet?.port.on("message", () => {}).once("close", () => left.abort());
  let db: Client | undefined;
  try {
    db = await connect(settings, "read");
    const value = await reading({ db: dbSeenWith(db, sight), settings }, ...(args as never[]));
    return { output: outlet ? await pour(value, outlet, left.signal) : value };
  } catch (error) {
    if (left.signal.aborted) return { output: undefined };
    return isDatabaseError(error) ? { databaseFailure: causeOf(error) } : refusalOf(error);
  } finally {
    await db?.$disconnect();
  }
}

/** Make it the default export of `FILE.worker.ts`. */
export function defineReads<Name extends string, All extends Record<Name, Reading>>(
  file: string,
  all: All & Record<Name, Reading>,
) {
  function of<Chosen extends Name>(name: Chosen, ...args: ArgsOf<All[Chosen]>) {
    const inPlace = (source: Source) => all[name](source, ...(args as never[]));
    return new Read({ file, name, args }, inPlace) as Read<Awaited<ReturnType<All[Chosen]>>>;
  }
  return Object.assign((order: Order) => serve(all[order.name as Name], order), { of });
}
