import { once } from "node:events";
import { type AddressInfo, connect, createServer, type Socket } from "node:net";
import { onTestFinished } from "vitest";

/** `npm run faults` runs the long form, and `npm test` the short. */
export const LONG = process.env.MODE === "long";
export const QUIET = { CHECKSIX_LOG_LEVEL: "silent" };

/** Numbers from 0 to 1 that follow from the seed alone (a 32-bit linear congruential generator). */
export function seeded(seed: number): () => number {
  let state = Math.imul(seed, 0x9e3779b1);
  return () => {
    state = (Math.imul(state, 1664525) + 1013904223) >>> 0;
    return state / 2 ** 32;
  };
}

/** Stands between a core and its PostgreSQL on loopback, as a network that can be made to fail. */
export async function relayTo(databaseUrl: string) {
  const target = new URL(databaseUrl);
  const sockets = new Set<Socket>();
  const faults = {
    /** Nothing passes, and nothing is closed. */
    silent: false,
    /** The next commit of a step reaches the database, and its answer is lost. */
    loseCommit: false,
    /** The network goes silent just before this text, and the database never learns that the core has given up. */
    cutAt: "",
  };
  const server = createServer((core) => {
    const database = connect(Number(target.port), target.hostname);
    let [appending, doomed] = [false, false];
    const close = () => [core.destroy(), database.destroy()];
    for (const socket of [core, database]) sockets.add(socket.setNoDelay().on("error", close).on("close", close));
    core.on("data", (bytes) => {
      if (faults.silent) return;
      if (faults.cutAt && bytes.includes(faults.cutAt)) {
        faults.silent = true;
        core
          .off("close", close)
          .off("error", close)
          .on("error", () => {});
        return void database.write(bytes.subarray(0, bytes.indexOf(faults.cutAt)));
      }
      appending ||= bytes.includes('"kind":"step"');
      if (bytes.includes("COMMIT")) {
        doomed = appending && faults.loseCommit;
        faults.loseCommit &&= !doomed;
        appending = false;
      }
      database.write(bytes);
    });
    database.on("data", (bytes) => (doomed && bytes.includes("COMMIT") ? close() : faults.silent || core.write(bytes)));
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  const dropAll = () => {
    for (const socket of sockets) socket.destroy();
  };
  onTestFinished(() => dropAll() ?? void server.close());
  return {
    faults,
    dropAll,
    url: Object.assign(new URL(databaseUrl), { port: (server.address() as AddressInfo).port }).href,
  };
}
