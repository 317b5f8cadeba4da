import { describe, expect, test } from "vitest";
import { runCli } from "@/lib/testing/processes";
import { DIALECTS, testServer } from "@/lib/testing/server";
import { sideDoor } from "@/lib/testing/side-door";

const MONEY = { kind: "tag", tag: "money" };
const QUIET = { CHECKSIX_LOG_LEVEL: "silent" };
const setTags = (admin, agent, tags) => admin.ok("PUT", `/v1/agents/${agent}/tags`, { tags });
const told = ({ events }) => events.filter(({ event }) => event === "state").map(({ data }) => data.halts.length);

describe.each(DIALECTS)("a tag's halt on %s", (dialect) => {
  test("keeps an agent that loses the tag, and its child runs, until it is released", async () => {
    const { admin, core } = await testServer({ dialect });
    const [boss, helper] = [await admin.addAgent("boss", undefined, ["money"]), await admin.addAgent("helper")];
    await boss.observe("plan", { run: "top", instance: "b1" });
    const { parentToken } = await boss.ok("POST", "/v1/runs/top/parent-token");
    await helper.observe("part", { run: "child", parentToken, instance: "h1" });
    const { id } = await admin.halt(MONEY);
    await boss.ok("POST", `/v1/halts/${id}/ack`, { instance: "b1", state: "stopped" });
    await setTags(admin, "boss", []);

    const decide = async () => [await boss.decide("pay"), await helper.decide("pay", { run: "child" })];
    expect(await decide()).toMatchObject([{ reason: "kill_switch" }, { reason: "kill_switch" }]);
    const flag = await boss.ok("POST", "/ofrep/v1/evaluate/flags/may-run", {});
    expect([flag.value, (await admin.ok("GET", "/v1/status")).agents[0].halted]).toEqual([false, true]);
    for (const stream of [await boss.listen("/v1/signal?instance=b1"), await helper.listen("/v1/signal?instance=h1")])
      await expect.poll(() => told(stream)).toEqual([1]);

    // Nothing changes for its instances, so they have no cause to answer again.
    await setTags(admin, "boss", ["money"]);
    await setTags(admin, "boss", []);
    expect((await admin.ok("GET", `/v1/halts/${id}`)).instances[0]).toMatchObject({ instance: "b1", state: "stopped" });

    await admin.release(id);
    expect(await decide()).toMatchObject([{ outcome: "proceed" }, { outcome: "proceed" }]);
    const alert = await core.db.alert.findFirst({ where: { kind: "halt_released" } });
    expect(JSON.parse(alert.agents)).toEqual(["boss", "helper"]);
  });

  test("keeps agents that get the tag during it, and no agent that lost it before", async () => {
    const { admin } = await testServer({ dialect });
    await admin.addAgent("first", undefined, ["money"]);
    const [former, tagged] = [await admin.addAgent("former", undefined, ["money"]), await admin.addAgent("tagged")];
    await setTags(admin, "former", []);
    await admin.halt(MONEY);
    await setTags(admin, "tagged", ["money"]);
    const born = await admin.addAgent("born", undefined, ["money"]);
    for (const name of ["tagged", "born"]) await setTags(admin, name, []);
    const answers = await Promise.all([former, tagged, born].map((agent) => agent.decide("pay")));
    expect(answers.map(({ outcome }) => outcome)).toEqual(["proceed", "halt", "halt"]);
  });
});

test("a drill keeps an agent that loses the tag, and no second drill passes on it", async () => {
  const { admin } = await testServer();
  const ada = await admin.addAgent("ada", undefined, ["money"]);
  await admin.addAgent("idle", undefined, ["money"]);
  await ada.observe("hello", { instance: "pod" });
  const { id } = await admin.ok("POST", "/v1/drills", { scope: MONEY, deadlineMs: 60_000 });
  for (const name of ["ada", "idle"]) await setTags(admin, name, []);
  const second = await admin.request("POST", "/v1/drills", { scope: { kind: "agent", agent: "ada" } });
  expect(second.body.code).toBe("drill_under_way");
  expect(await ada.decide("pay", { instance: "pod" })).toMatchObject({ halt: { drill: true } });
  await expect.poll(async () => (await admin.ok("GET", `/v1/drills/${id}`)).state).toBe("passed");
  expect(JSON.stringify(await admin.ok("GET", `/v1/drills/${id}`))).toContain(`"untestedAgents":["idle"]`);
});

test.each([false, true])(
  "an unrecorded halt keeps an agent that another core untags (restart: %s)",
  async (restart) => {
    const first = await testServer({ env: QUIET });
    const ada = await first.admin.addAgent("ada", undefined, ["money"]);
    const stream = await ada.listen("/v1/signal?instance=pod");
    await expect.poll(() => told(stream)).toEqual([0]);
    const other = await testServer({ store: first.store, env: QUIET });
    const run = await sideDoor(first.store);
    await first.core.writer.idle();
    await run(`CREATE TRIGGER refuse BEFORE INSERT ON "Halt" BEGIN SELECT RAISE(FAIL, 'disk full'); END`);
    expect((await first.admin.request("POST", "/v1/halts", { scope: MONEY, reason: "Now" })).status).toBe(503);
    await setTags(other.admin, "ada", []);
    // The write that catches up may itself be refused, since it tries to record the halt.
    await first.core.writer.catchUp().catch((error) => expect(error.code).toBe("store_unavailable"));
    expect(first.core.writer.size).toBe(other.core.writer.size);
    if (restart) await first.stop();
    await run("DROP TRIGGER refuse");
    if (restart) await testServer({ store: first.store, env: QUIET });
    await expect.poll(() => other.core.db.halt.count()).toBe(1);
    expect((await ada.at(other.url).decide("pay")).reason).toBe("kill_switch");
    expect(told(stream).join("")).toMatch(/^01+$/);
  },
);

test("the command line resumes an agent that lost the tag, and says who did, when and why", async () => {
  const { admin, clientEnv } = await testServer();
  const ada = await admin.addAgent("ada", undefined, ["money"]);
  await admin.halt(MONEY);
  await setTags(admin, "ada", []);
  const { stdout } = await runCli(["resume", "--agent", "ada", "--reason", "Mended"], clientEnv);
  expect(stdout).toMatch(/Resumed early: ada, by admin at 20\S+Z: Mended/);
  expect((await ada.decide("pay")).outcome).toBe("proceed");
});
