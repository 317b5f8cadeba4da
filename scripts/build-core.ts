import { rmSync } from "node:fs";
import { build } from "esbuild";
import { CORE_BUNDLE } from "./core-bundle";

rmSync("dist", { recursive: true, force: true });
await build(CORE_BUNDLE);
