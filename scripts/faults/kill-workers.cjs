// Preloaded into a core. SIGUSR2 ends every worker thread that it has, in the midst of whatever each is doing.
if (require("node:worker_threads").isMainThread) {
  const workers = new Set();
  process.on("worker", (worker) => workers.add(worker.once("exit", () => workers.delete(worker))));
  process.on("SIGUSR2", () => {
    for (const worker of workers) worker.terminate();
  });
}
