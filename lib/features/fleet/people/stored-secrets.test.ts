import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { testServer } from "@/lib/testing/server";

test("the store's files hold no key, token or password", async () => {
  const [email, password] = ["kim@example.com", "a long enough password"];
  const env = { CHECKSIX_ADMIN_EMAIL: email, CHECKSIX_ADMIN_PASSWORD: password };
  const { admin, store, stop } = await testServer({ env });
  const ada = await admin.addAgent("ada");
  await ada.observe("Hello.");
  await stop();
  const stored = readdirSync(store.dataFolder, { withFileTypes: true })
    .filter((entry) => entry.isFile())
    .map(({ name }) => readFileSync(join(store.dataFolder, name), "latin1"))
    .join();
  expect([email, ada.key, admin.secret, password].filter((text) => stored.includes(text))).toEqual([email]);
});
