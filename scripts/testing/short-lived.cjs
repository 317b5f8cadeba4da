// Preloaded into the processes of a test run. Most live for seconds, and V8 would spend half of that time optimising
// code that never runs again, above all Prisma's query compiler. What the code does stays the same.
const { setFlagsFromString } = require("node:v8");

if (require("node:worker_threads").isMainThread) {
  setFlagsFromString("--wasm-tiering-budget=1000000000");
  if (/(checksix|dashboard)\.js$/.test(process.argv[1])) setFlagsFromString("--no-opt");
}
