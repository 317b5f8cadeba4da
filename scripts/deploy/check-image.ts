// Runs the Dockerfile's steps, and starts the result as Docker, the chart and the example agent would. Linux only.
import assert from "node:assert/strict";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { buildImage } from "./build-image";
import { IS_ROOT, runIsolated } from "./isolated";
import { kubernetes, postgres } from "./programs";

assert.ok(IS_ROOT, "Run this check as root: the Dockerfile's steps give files to another user.");
// Installed now, while there is a network.
kubernetes("helm");
postgres();
const scratch = mkdtempSync(join(tmpdir(), "checksix-image-"));
try {
  writeFileSync(join(scratch, "image.json"), JSON.stringify(buildImage(scratch)));
  runIsolated("image-scenarios.ts", scratch);
} finally {
  rmSync(scratch, { recursive: true, force: true });
}
