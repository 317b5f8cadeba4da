import { hostname } from "node:os";
import { expect, test } from "vitest";
import { CLI_PATH, runCli } from "@/lib/testing/processes";
import { DIALECTS, testServer } from "@/lib/testing/server";
import { addressOf, FIXTURE_SERVER, settingsOf } from "@/lib/testing/ways-in/mcp";

test("the MCP proxy and Claude Code's hooks label their instances with what they know", async () => {
  const { admin } = await testServer();
  const agent = await admin.addAgent("coder");
  const env = { ...settingsOf(agent), CHECKSIX_LABELS: "team=büro & co" };
  const proxy = ["mcp", "--instance", "proxy", "--label", "role=files", "--port", "0"];
  await addressOf([CLI_PATH, ...proxy, "--", process.execPath, FIXTURE_SERVER], env);
  const event = { session_id: "session", cwd: "/", hook_event_name: "UserPromptSubmit", prompt: "Hello" };
  await runCli(["hooks", "run"], env, JSON.stringify(event));
  const shared = { host: hostname(), version: expect.any(String), team: "büro & co" };
  const labels = async () => {
    const { instances } = await admin.ok("GET", "/v1/instances");
    return Object.fromEntries(instances.map(({ instance, labels }) => [instance, labels]));
  };
  await expect.poll(labels).toEqual({ proxy: { ...shared, pid: expect.any(String), role: "files" }, session: shared });
});

test.each(DIALECTS)(
  "on %s, a receipt keeps the labels of an instance that came early or late and has gone",
  async (dialect) => {
    const { admin } = await testServer({ dialect });
    const agent = await admin.addAgent("billing");
    const path = (instance: string, labels: string) => `/v1/signal?${new URLSearchParams({ instance, labels })}`;
    async function join(instance: string) {
      const stream = await agent.listen(path(instance, JSON.stringify({ host: instance })));
      await expect.poll(() => stream.events.map(({ event }) => event)).toContain("probe");
      stream.close();
    }
    await join("early");
    const { id } = await admin.halt();
    await join("late");
    for (const instance of ["early", "late"]) await agent.ok("POST", `/v1/instances/${instance}/goodbye`, {});
    const { retired } = await admin.ok("GET", `/v1/halts/${id}`);
    expect(retired.map(({ labels }) => labels)).toEqual([{ host: "early" }, { host: "late" }]);

    const many = Object.fromEntries([...Array(9).keys()].map((index) => [`k${index}`, "x".repeat(250)]));
    for (const bad of ["{", "[]", '{"pid":1}', '{"a b":"c"}', '{"a":"\\n"}', JSON.stringify(many)])
      expect(await agent.request("GET", path("bad", bad))).toMatchObject({
        status: 400,
        body: { path: expect.stringMatching(/^labels/) },
      });
  },
);
