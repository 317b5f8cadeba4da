// Installs, upgrades and uninstalls the Helm chart on a real API server. Linux only.
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { runIsolated } from "./isolated";
import { kubernetes } from "./programs";

// Installed now, while there is a network.
kubernetes("helm");
const scratch = mkdtempSync(join(tmpdir(), "checksix-chart-"));
try {
  runIsolated("chart-scenarios.ts", scratch);
} finally {
  rmSync(scratch, { recursive: true, force: true });
}
