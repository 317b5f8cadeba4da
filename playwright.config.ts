import { defineConfig } from "@playwright/test";
import { CHROMIUM } from "./scripts/testing/chromium";
import { preloadInChildren } from "./scripts/testing/preload";

preloadInChildren();

export default defineConfig({
  testDir: "e2e",
  snapshotPathTemplate: "{testDir}/{arg}{ext}",
  // Generous, since no test measures speed and a busy machine must not fail one.
  timeout: 180_000,
  expect: { timeout: 30_000 },
  globalSetup: "./e2e/support/bundle-warm-process.ts",
  // Each test has a core and a store of its own.
  fullyParallel: true,
  workers: 2,
  // The slowest run only in `npm run test:long`.
  grepInvert: process.env.MODE === "long" ? undefined : /@long/,
  forbidOnly: Boolean(process.env.CI),
  reporter: "list",
  use: {
    launchOptions: CHROMIUM,
    actionTimeout: 30_000,
    viewport: { width: 1440, height: 900 },
    screenshot: "only-on-failure",
  },
});
