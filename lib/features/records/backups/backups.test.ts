import { copyFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { storeFile } from "@/lib/base/db/location";
import { verifyStore } from "@/lib/ledger/verify-store";
import { Api } from "@/lib/testing/api";
import { runCli } from "@/lib/testing/processes";
import { DIALECTS, ROUTINE_DIALECTS, scratchStore, testServer } from "@/lib/testing/server";

const person = { email: "kim@example.com", password: "a long enough password" };
const withAdmin = { CHECKSIX_ADMIN_EMAIL: person.email, CHECKSIX_ADMIN_PASSWORD: person.password };

test.each(ROUTINE_DIALECTS)(
  "a backup of a serving %s store restores verified, halted, and with its approvals expired",
  async (dialect) => {
    const { admin, store } = await testServer({ dialect, env: withAdmin });
    const ada = await admin.addAgent("ada", { tools: { pay: { approval: "person" } } });
    const { review } = await ada.decide("pay", { id: "d1" });
    await admin.ok("POST", `/v1/reviews/${review}/decision`, { decision: "approve" });
    const path = join(store.dataFolder, "backup.db");
    let backedUp;
    const backingUp = runCli(["backup", path], store.env).then((result) => {
      backedUp = result;
    });
    for (let count = 0; !backedUp && count < 300; count++) await ada.observe(`Note ${count}.`, { run: "busy" });
    await backingUp;
    expect(backedUp).toMatchObject({ code: 0, stderr: "" });
    expect((await runCli(["backup", path], store.env)).code).toBe(2);
    expect(await runCli(["restore", path], store.env)).toMatchObject({
      code: 2,
      stderr: expect.stringContaining("already"),
    });

    const crashed = await scratchStore();
    copyFileSync(path, `${storeFile(crashed.dataFolder)}-wal`);
    expect((await runCli(["restore", path], crashed.env)).stderr).toContain("journal");

    const [byCommand, byHand] = [await scratchStore(dialect), await scratchStore()];
    expect(await runCli(["restore", path], byCommand.env)).toMatchObject({ code: 0, stderr: "" });
    copyFileSync(path, storeFile(byHand.dataFolder));
    for (const restored of [byCommand, byHand]) {
      const again = await testServer({ store: restored });
      await verifyStore(again.core.db);
      const refused = await ada.at(again.url).decide("pay", { id: "d1" });
      expect(refused).toMatchObject({
        reason: "kill_switch",
        message: expect.stringContaining("Restored from a backup"),
      });
      await again.admin.release(refused.halt.id);
      expect(await ada.at(again.url).decide("pay", { id: "d1" })).toMatchObject({ outcome: "deny" });
      expect((await new Api(again.url).request("POST", "/auth/sign-in", person)).status).toBe(200);
    }
  },
);

test.runIf(DIALECTS.includes("postgresql"))(
  "a store moves to PostgreSQL with the same root, once its server has stopped",
  async () => {
    const { admin, store, core, stop, url } = await testServer({ env: withAdmin });
    const ada = await admin.addAgent("ada", { budget: { toolCalls: 1 } });
    const permit = await ada.decide("pay", { id: "d1", args: { note: "\0 é 😀" } });
    const cookie = (await new Api(url).request("POST", "/auth/sign-in", person)).headers
      .getSetCookie()[0]
      .split(";")[0];
    const target = await scratchStore("postgresql");
    const move = () => runCli(["migrate-store"], { ...target.env, CHECKSIX_DATA: store.dataFolder });
    expect(await move()).toMatchObject({ code: 2, stderr: expect.stringContaining("Stop it first") });
    const { root } = await verifyStore(core.db);
    await stop();

    expect(await move()).toMatchObject({ code: 0, stdout: expect.stringContaining(root) });
    expect((await move()).code).toBe(2);
    for (const wrong of [store, await scratchStore("postgresql")]) {
      expect(await runCli(["halt", "--local", "--reason", "In the wrong place"], wrong.env)).toMatchObject({
        code: 2,
        stdout: "",
      });
    }
    const moved = await testServer({ store: target });
    expect(await ada.at(moved.url).decide("pay", { id: "d1", args: { note: "\0 é 😀" } })).toMatchObject({
      seq: permit.seq,
    });
    expect(await ada.at(moved.url).decide("pay")).toMatchObject({ reason: "budget_exhausted" });
    expect((await new Api(moved.url).request("GET", "/v1/me", undefined, { cookie })).status).toBe(200);
  },
);
