// One thread for every long read, so that neither the main thread nor the writer's connection waits for one.
import { MessageChannel } from "node:worker_threads";
import type { Piscina } from "piscina";
import { asDatabaseFailure } from "@/lib/base/db/errors";
import { Lanes } from "@/lib/base/lanes";
import { workerFile } from "@/lib/base/package-root";
import { outputOf } from "@/lib/base/pool/task";
import { backgroundThreads } from "@/lib/base/pool/threads";
import { Problem } from "@/lib/base/problem";
import type { Core, Service } from "@/lib/features/core";
import type { Order, Outcome, Outlet, Read } from "./reads";

const PIECE_BYTES = 256 * 1024;
/** Of each file of reads, so that downloads never keep a held step from being shown. Each holds about one entry. */
const MAX_READS_AT_ONCE = 8;
export const MAX_READS_PER_CALLER = 3;
const MAX_READS_WAITING = 256;
const MAX_READER_HEAP_MB = 768;
const IDLE_READER_MS = 30_000;

let thread: Piscina | undefined;

/** It keeps nothing between reads, so the cores of one process share it. */
function readerThread(): Piscina {
  thread ??= backgroundThreads({
    maxThreads: 1,
    concurrentTasksPerWorker: MAX_READS_WAITING,
    idleTimeout: IDLE_READER_MS,
    resourceLimits: { maxOldGenerationSizeMb: MAX_READER_HEAP_MB },
  });
  return thread;
}

const lanes: Service<{ callers: Lanes; files: Lanes }> = {
  create: () => ({ callers: new Lanes(MAX_READS_PER_CALLER), files: new Lanes(MAX_READS_AT_ONCE) }),
  isOfNoTeam: true,
};

async function inTurn<Result>(core: Core, caller: string, { order }: Read<unknown>, work: () => Promise<Result>) {
  const [{ callers, files }, own] = [core.service(lanes), `${order.file} ${caller}`];
  if (Math.max(callers.waitingIn(own), files.waitingIn(order.file)) >= MAX_READS_WAITING)
    throw new Problem(503, "overloaded", "Too many long reads are waiting.", { retryAfterSeconds: 5 });
  return callers.run(own, () => files.run(order.file, work));
}

async function run({ settings, db }: Core, { order }: Read<unknown>, outlet?: Outlet): Promise<unknown> {
  const options = { filename: workerFile(order.file), transferList: outlet && [outlet.port] };
  const whole: Order = { ...order, settings, outlet, sight: db.$sight };
  const outcome: Outcome = await readerThread().run(whole, options);
  return "databaseFailure" in outcome ? asDatabaseFailure(outcome.databaseFailure) : outputOf(outcome);
}

/** For a read whose result is small. */
export const resultOfRead = <Value>(core: Core, caller: string, read: Read<Value>) =>
  inTurn(core, caller, read, () => run(core, read)) as Promise<Value>;

/** Each piece is valid until `write` calls `next`, and nothing more is read until then. The first one is empty. */
export function pourRead(
  core: Core,
  caller: string,
  read: Read<unknown>,
  { write, left }: { write(piece: Uint8Array, next: () => void): void; left: AbortSignal },
): Promise<void> {
  return inTurn(core, caller, read, async () => {
    if (left.aborted) return;
    const [{ port1: ours, port2: port }, piece] = [
      new MessageChannel(),
      new Uint8Array(new SharedArrayBuffer(PIECE_BYTES)),
    ];
    const close = () => ours.close();
    ours.on("message", (length: number) => write(piece.subarray(0, length), () => ours.postMessage("next")));
    left.addEventListener("abort", close);
    await run(core, read, { port, piece }).finally(close);
  });
}
