// Says goodbye for a process that ends by SIGTERM or `process.exit`, and leaves that ending as it would have been.
import { isatty } from "node:tty";
import { Worker } from "node:worker_threads";

const PATIENCE_MS = 3000;

export interface Goodbye {
  url: string;
  headers: Record<string, string>;
}

const SEND = `import("node:worker_threads").then(async ({ workerData: { goodbyes, done } }) => {
  const post = ({ url, headers }) => fetch(url, { method: "POST", headers, body: "{}", redirect: "error" });
  await Promise.allSettled(goodbyes.map(post));
  Atomics.store(done, 0, 1);
  Atomics.notify(done, 0);
});`;

const owed = new Set<Goodbye>();

/** Another thread sends them while this one is blocked, so none of the program's code runs past its end. */
function sayGoodbyes(): void {
  const workerData = { goodbyes: [...owed], done: new Int32Array(new SharedArrayBuffer(4)) };
  owed.clear();
  unhook();
  try {
    const env = { ...process.env, NODE_OPTIONS: "" };
    new Worker(SEND, { eval: true, execArgv: [], env, workerData }).on("error", () => {}).unref();
    Atomics.wait(workerData.done, 0, 0, PATIENCE_MS);
  } catch {
    // Where threads are forbidden, the instance retires by silence.
  }
}

function terminate(): void {
  sayGoodbyes();
  // Node's own handler would have done this.
  if (isatty(0) && process.stdin.isRaw) process.stdin.setRawMode(false);
  process.kill(process.pid, "SIGTERM");
}

/** Listens only while nobody else does, since handlers count the listeners to decide whether to end the process. */
function standIn(): void {
  const listeners = process.listeners("SIGTERM");
  // The first process of a container does not end by a signal that it leaves unhandled.
  if (listeners.length === 0 && owed.size > 0 && process.pid !== 1) process.on("SIGTERM", terminate);
  else if (listeners.length > 1) process.off("SIGTERM", terminate);
}

const onAdded = (event: string | symbol) => event === "SIGTERM" && queueMicrotask(standIn);
const onRemoved = (event: string | symbol) => event === "SIGTERM" && standIn();

function unhook(): void {
  process.off("newListener", onAdded).off("removeListener", onRemoved);
  process.off("exit", sayGoodbyes).off("SIGTERM", terminate);
}

/** Returns what to call once the goodbye is no longer owed. */
export function oweGoodbye(goodbye: Goodbye): () => void {
  if (owed.add(goodbye).size === 1) {
    process.on("exit", sayGoodbyes).on("newListener", onAdded).on("removeListener", onRemoved);
    standIn();
  }
  return () => {
    if (owed.delete(goodbye) && owed.size === 0) unhook();
  };
}
