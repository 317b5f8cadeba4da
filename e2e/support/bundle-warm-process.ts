import { build } from "esbuild";
import { CORE_BUNDLE } from "@/scripts/core-bundle";
import { WARM_FOLDER } from "./warm-server";

export default async function bundleWarmProcess(): Promise<void> {
  const entryPoints = ["e2e/support/warm-process.ts"];
  await build({ ...CORE_BUNDLE, entryPoints, outdir: WARM_FOLDER, outExtension: { ".js": ".mjs" } });
}
