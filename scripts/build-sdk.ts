import { execFileSync } from "node:child_process";
import { rmSync } from "node:fs";

rmSync("sdk/typescript/dist", { recursive: true, force: true });
execFileSync(process.execPath, ["node_modules/typescript/bin/tsc", "-p", "sdk/typescript"], { stdio: "inherit" });
