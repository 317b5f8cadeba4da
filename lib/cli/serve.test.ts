import { writeFileSync } from "node:fs";
import { join } from "node:path";
import Database from "better-sqlite3";
import { expect, onTestFinished, test } from "vitest";
import { storeFile } from "@/lib/base/db/location";
import { Api } from "@/lib/testing/api";
import { runCli, spawnServer } from "@/lib/testing/processes";
import { scratchStore } from "@/lib/testing/server";

test("it logs JSON, refuses a busy port, and shuts down cleanly with a stream open", async () => {
  const store = await scratchStore();
  // A plain DATABASE_URL usually names somebody else's database.
  const server = await spawnServer({ ...store.env, DATABASE_URL: "postgresql://127.0.0.1:1/none" });
  onTestFinished(() => server.stop("SIGKILL"));
  expect((await new Api(server.url).request("GET", "/healthz")).status).toBe(200);

  const busy = await runCli(["serve", "--port", String(server.port)], (await scratchStore()).env);
  expect(busy).toMatchObject({ code: 2, stdout: "", stderr: expect.stringContaining("already in use") });

  const key = (await runCli(["agent", "create", "ada"], store.env)).stdout.trim();
  await new Api(server.url, key).listen("/v1/signal?instance=one");
  expect(await server.stop()).toBe(0);
  const logged = server.output.stderr
    .trim()
    .split("\n")
    .map((line) => JSON.parse(line));
  expect(logged.map(({ msg }) => msg)).toEqual(expect.arrayContaining(["Serving", "Shutting down"]));
  expect(logged.filter(({ level }) => level !== "info")).toEqual([]);
  expect(server.output.stderr).not.toContain("c6i_");
});

test("it goes on serving when the store refuses the first admin's link", async () => {
  const { dataFolder, env } = await scratchStore();
  await runCli(["migrate"], env);
  const refuse = `CREATE TRIGGER "refuse" BEFORE INSERT ON "Invitation" BEGIN SELECT RAISE(FAIL, 'Not now'); END`;
  new Database(storeFile(dataFolder)).exec(refuse).close();
  const server = await spawnServer(env);
  onTestFinished(() => server.stop("SIGKILL"));
  expect(server.output.stderr).toContain("No link for a first admin");
  await expect.poll(async () => (await new Api(server.url).request("GET", "/healthz")).status).toBe(200);
});

test("it names the cause when the folder cannot be written or the store is from a newer version", async () => {
  const { dataFolder, env } = await scratchStore();
  writeFileSync(join(dataFolder, "file"), "");
  const unwritable = await runCli(["serve", "--port", "0"], { CHECKSIX_DATA: join(dataFolder, "file", "data") });
  expect(unwritable).toMatchObject({
    code: 2,
    stderr: expect.stringMatching(/^checksix: Cannot write to the data folder .*CHECKSIX_DATA.*\n$/),
  });

  await runCli(["token", "create", "kim", "--role", "viewer"], env);
  new Database(storeFile(dataFolder)).exec(`INSERT INTO "_Migration" VALUES ('99990101000000-future')`).close();
  expect(await runCli(["serve", "--port", "0"], env)).toMatchObject({
    code: 2,
    stderr: expect.stringContaining("newer version"),
  });
});
