import { fileURLToPath } from "node:url";
import { defineConfig } from "vitest/config";

const here = (path: string) => fileURLToPath(new URL(path, import.meta.url));

export default defineConfig({
  resolve: {
    alias: {
      "@checksix/sdk/ai": here("sdk/typescript/src/ai.ts"),
      "@checksix/sdk/langchain": here("sdk/typescript/src/langchain.ts"),
      "@checksix/sdk/openai-agents": here("sdk/typescript/src/openai-agents.ts"),
      "@checksix/sdk": here("sdk/typescript/src/index.ts"),
      "@/": here("./"),
    },
  },
  test: {
    include: ["{app,components,lib,scripts,demo,bench}/**/*.test.ts", "sdk/**/*.test.ts"],
    globalSetup: "scripts/testing/vitest-setup.ts",
    // Generous, since no test measures speed and a busy machine must not fail one.
    testTimeout: 90_000,
    hookTimeout: 90_000,
    expect: { poll: { timeout: 30_000, interval: 25 } },
    // More than there are cores, since many tests spend their time waiting out leases and locks.
    maxWorkers: 3,
    // Loading the core once for each worker, and not for each file, halves the run.
    isolate: false,
  },
});
