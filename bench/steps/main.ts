// Usage: npm run bench [-- --only peers|everyday] [-- --large FOLDER]
import { cpus } from "node:os";
import { resolve } from "node:path";
import { parseArgs } from "node:util";
import { compareWithPeers } from "./compare";
import { measureEverydayUse } from "./everyday";
import { measureLargeStore } from "./large";

const { only, large } = parseArgs({ options: { only: { type: "string" }, large: { type: "string" } } }).values;

console.log(`${cpus().length} × ${cpus()[0]?.model}, Node ${process.version}`);
if (large) await measureLargeStore(resolve(large));
else {
  if (only !== "everyday") await compareWithPeers();
  if (only !== "peers") await measureEverydayUse();
}
