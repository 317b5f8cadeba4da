import { chmodSync } from "node:fs";
import { expect, test } from "vitest";
import { sqlitePath } from "@/lib/db/sqlite";
import { runCli } from "@/lib/testing/processes";
import { testServer } from "@/lib/testing/server";

async function doctor(env: Record<string, string>) {
  const { code, stdout } = await runCli(["doctor"], env);
  const lines = [...stdout.matchAll(/^(ok|note|FAILED) +(.{11}) /gm)];
  return { code, stdout, ...Object.fromEntries(lines.map(([, state, subject]) => [subject.trim(), state])) };
}

test("it tells a sound installation from one with an open store, a wrong token or no server", async () => {
  const { store, url, admin, stop } = await testServer();
  const env = { ...store.env, CHECKSIX_URL: url, CHECKSIX_TOKEN: admin.secret };
  expect(await doctor(env)).toMatchObject({
    sqlite: "ok",
    "data folder": "ok",
    store: "ok",
    server: "ok",
    token: "ok",
    stdout: expect.stringContaining("can halt and resume"),
  });

  chmodSync(sqlitePath(store.dataFolder), 0o644);
  const faulty = await doctor({ ...env, CHECKSIX_TOKEN: "nonsense" });
  expect(faulty).toMatchObject({ code: 1, "data folder": "FAILED", server: "ok", token: "FAILED" });

  await stop();
  expect(await doctor(env)).toMatchObject({ store: "ok", server: "note", token: "note" });
});
