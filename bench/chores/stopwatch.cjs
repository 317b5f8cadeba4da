// Loaded into a core. From SIGUSR2 until it exits, it finds the most processor time that the main thread spent in one
// turn of its event loop. Other programs on the machine add nothing to that, as they do to a ping.
const { readFileSync, writeSync } = require("node:fs");

const usedMs = () => Number.parseInt(readFileSync("/proc/thread-self/schedstat", "utf8"), 10) / 1e6;

process.once("SIGUSR2", () => {
  let [last, longest] = [usedMs(), 0];
  setInterval(() => {
    const now = usedMs();
    [last, longest] = [now, Math.max(longest, now - last)];
  }, 1).unref();
  process.prependOnceListener("SIGTERM", () => writeSync(1, `longest turn ${Math.round(longest)}\n`));
});
