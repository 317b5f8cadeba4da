import { expect, test } from "vitest";
import { parseTranscripts } from "@/lib/formats/transcripts/read-transcripts";
import { auditRun } from "@/lib/offline/audit/audit-run";
import { replayTranscripts } from "@/lib/offline/audit/replay";
import { effectivePolicy } from "@/lib/rules/policy/effective";
import { Api } from "@/lib/testing/api";
import { testServer } from "@/lib/testing/server";
import { backtest } from "./backtest";

const ONCE = {
  name: "once",
  tools: ["refund"],
  require: "!calls.exists(c, c.tool == 'refund' && c.args.order == args.order)",
};
const SMALL = { name: "small", tools: ["refund"], require: "args.usd <= 100 && user.startsWith('Refund')" };

const under = ({ core }, agent, draft, plan = {}) =>
  backtest(core.db, { agent, draft, since: 0, maxRuns: 100, upTo: core.writer.size, ...plan });

test("an audit, a replay and a backtest give one verdict, and count a denied call that was made", async () => {
  const server = await testServer();
  const policy = { rules: [ONCE, SMALL] };
  const ada = await server.admin.addAgent("ada", policy);
  const refund = (id, usd) => [
    { role: "assistant", tool_calls: [{ id, name: "refund", arguments: { order: "A", usd } }] },
    { role: "tool", id, content: "Done." },
  ];
  const messages = [{ role: "user", content: "Refund it." }, ...refund("1", 250), ...refund("2", 5)];
  const read = () => parseTranscripts({ name: "file", chunks: [Buffer.from(JSON.stringify({ id: "run", messages }))] });
  const gist = ({ code, explanation: { part, values } }) => ({ code, part, values });

  const audited = [];
  for await (const transcript of read()) audited.push(...auditRun(transcript, effectivePolicy(policy)).findings);
  expect(audited.map(({ code }) => code)).toEqual(["small", "once"]);
  const send = (step) => ada.ok("POST", "/v1/steps", step);
  await replayTranscripts(read(), send, () => {});
  const live = (await server.entries("step")).flatMap(({ content }) => content.findings ?? []);
  expect(live.map(gist)).toEqual(audited.map(gist));
  expect((await under(server, "ada", policy)).checks).toEqual([
    { check: "rule:small", recorded: 1, draft: 1 },
    { check: "rule:once", recorded: 1, draft: 1 },
  ]);
});

test("a backtest sees turns and agents outside it, and says when it cannot tell", async () => {
  const server = await testServer();
  const [ada, bo] = [
    await server.admin.addAgent("ada"),
    await server.admin.addAgent("bo", { storedContent: "masked" }),
  ];
  const refund = (agent, run, order, place) => agent.decide("refund", { run, args: { order }, ...place });
  await refund(ada, "front", "A");
  await refund(
    bo,
    "handed",
    "B",
    await ada.ok("POST", "/v1/runs/front/parent-token").then((token) => ({ ...token, conversation: "c" })),
  );
  await refund(bo, "same as ada", "A", { conversation: "c" });
  await refund(bo, "same as before", "B", { conversation: "c" });
  await refund(bo, "new", "C", { conversation: "c" });
  await refund(bo, "masked", "kim@example.org");
  const { seq } = await refund(bo, "masked", "lee@example.org");
  await refund(ada, "front", "C");

  const report = await under(server, "bo", { rules: [ONCE] }, { maxRuns: 4 });
  expect(report.newlyStopped.items.map(({ run, draft }) => `${run}, ${draft.check}`)).toEqual([
    "same as before, rule:once",
    "same as ada, rule:once",
  ]);
  expect(report.cannotTell).toMatchObject({
    count: 1,
    items: [{ run: "masked", seq, rule: "once", unknown: "masked" }],
  });
});

test("an admin's replay is judged by its transcript's clock, as its audit is, and a live call by the server's", async () => {
  const server = await testServer();
  const policy = { rules: [{ name: "in-time", require: "now < timestamp('2020-01-02T00:00:00Z')" }] };
  const ada = await server.admin.addAgent("ada", policy);
  const messages = ["01", "03"].flatMap((day) => [
    {
      role: "assistant",
      timestamp: `2020-01-${day}T12:00:00Z`,
      tool_calls: [{ id: day, name: "cancel", arguments: {} }],
    },
    { role: "tool", id: day, content: "Done." },
  ]);
  const read = () => parseTranscripts({ name: "file", chunks: [Buffer.from(JSON.stringify({ id: "old", messages }))] });
  const seen = ({ explanation }) => explanation.values;
  const late = [[{ name: "now", value: "2020-01-03T12:00:00.000Z" }]];

  for await (const transcript of read())
    expect(auditRun(transcript, effectivePolicy(policy)).findings.map(seen)).toEqual(late);
  const { key } = await server.admin.ok("POST", "/v1/agents/ada/keys", { purpose: "replay" });
  await replayTranscripts(
    read(),
    (step) => new Api(server.url, key).ok("POST", "/v1/steps", step),
    () => {},
  );
  expect((await server.entries("step")).flatMap(({ content }) => content.findings ?? []).map(seen)).toEqual(late);
  expect((await under(server, "ada", policy)).checks).toEqual([{ check: "rule:in-time", recorded: 1, draft: 1 }]);
  expect((await ada.decide("cancel", { calledAt: 1, fromTranscript: true })).outcome).toBe("deny");
  expect((await under(server, "ada", policy)).checks).toEqual([{ check: "rule:in-time", recorded: 2, draft: 2 }]);
});
