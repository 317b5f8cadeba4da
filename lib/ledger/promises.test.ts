// The five promises of docs/architecture.md, each with a test that tries to break it.

import { Checksix, UnreachableError } from "@checksix/sdk";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { openStore } from "@/lib/ledger/store";
import { Api } from "@/lib/testing/api";
import { runCli, spawnServer } from "@/lib/testing/processes";
import { DIALECTS, scratchStore, testServer } from "@/lib/testing/server";
import { verifyStore } from "./verify-store";

const times = (count, make) => Promise.all(Array.from({ length: count }, (_, index) => make(index)));
const isPermit = ({ outcome }) => outcome === "proceed" || outcome === "flag";

describe.each(DIALECTS)("on %s", (dialect) => {
  test("1: no permit is later in the ledger than a halt that covers it", async () => {
    const { admin, entries, store } = await testServer({ dialect });
    // The halt comes through a second writer, which the first learns of only through the ledger.
    const other = await testServer({ store });
    const ada = await admin.addAgent("ada");
    let answered = 0;
    const load = times(16, async (lane) => {
      for (let count = 0; count < 2000; count++, answered++) {
        if ((await ada.decide("search", { run: `${lane}-${count}` })).reason === "kill_switch") return;
      }
    });
    await expect.poll(() => answered).toBeGreaterThan(50);
    const halt = await other.admin.halt();
    await load;
    const leaves = (await entries("step")).map(({ leaf }) => leaf);
    expect(leaves.filter((leaf) => leaf.seq < halt.seq).every(isPermit)).toBe(true);
    expect(leaves.filter((leaf) => leaf.seq > halt.seq).map(({ reason }) => reason)).toEqual(
      Array(16).fill("kill_switch"),
    );
  });

  test("2: whatever was answered is still there after kill -9", async () => {
    const store = await scratchStore(dialect);
    const server = await spawnServer(store.env);
    onTestFinished(() => server.stop("SIGKILL"));
    const token = (await runCli(["token", "create", "root", "--role", "admin"], store.env)).stdout.trim();
    const ada = await new Api(server.url, token).addAgent("ada");
    const answers = [];
    const load = times(16, async (lane) => {
      for (let count = 0; count < 2000; count++) {
        const answer = await ada.observe(`note ${count}`, { run: `lane-${lane}` }).catch(() => undefined);
        if (!answer) return;
        if (answers.push(answer) === 200) server.child.kill("SIGKILL");
      }
    });
    await load;
    const reopened = await openStore(store);
    onTestFinished(reopened.close);
    const steps = new Map((await reopened.db.entry.findMany()).map(({ seq, leaf }) => [seq, JSON.parse(leaf).step]));
    expect(answers.length).toBeGreaterThanOrEqual(200);
    expect(answers.filter(({ seq, id }) => steps.get(seq) !== id)).toEqual([]);
    await verifyStore(reopened.db);
  });

  test("3: racing requests on two cores get no permit beyond a budget or a rate limit, and one from an approval", async () => {
    const first = await testServer({ dialect });
    const second = await testServer({ store: first.store });
    const race = async (name, policy, fields) => {
      const agent = await first.admin.addAgent(name, policy);
      const cores = [agent, agent.at(second.url)];
      await agent.observe("Begin.");
      return { agent, run: () => times(40, (index) => cores[index % 2].decide("pay", fields(index))) };
    };

    const budgeted = await race("budgeted", { budget: { usd: 1 } }, (index) => ({
      run: `child-${index}`,
      parentRun: "run",
      estimate: { usd: 0.15 },
    }));
    expect((await budgeted.run()).filter(isPermit)).toHaveLength(6);

    const limited = await race("limited", { tools: { pay: { ratePerMinute: 7 } } }, (index) => ({
      run: `run-${index}`,
    }));
    expect((await limited.run()).filter(isPermit)).toHaveLength(7);

    const approved = await race("approved", { tools: { pay: { approval: "person" } } }, () => ({ id: "once" }));
    const { review } = await approved.agent.decide("pay", { id: "once" });
    await first.admin.ok("POST", `/v1/reviews/${review}/decision`, { decision: "approve" });
    expect(new Set((await approved.run()).map(({ seq }) => seq)).size).toBe(1);
    expect((await first.entries("step")).filter(({ leaf }) => leaf.step === "once" && isPermit(leaf))).toHaveLength(1);
  });

  test("4: a step sent twice is recorded once and gets its latest answer, unless a halt now covers it", async () => {
    const { admin, entries, store, stop } = await testServer({ dialect });
    const ada = await admin.addAgent("ada");
    const step = { id: "d1", estimate: { tokens: 10 } };
    const answers = await times(20, (index) => ada.decide("search", { ...step, instance: `pod-${index}` }));
    expect(new Set(answers.map((answer) => JSON.stringify([answer.seq, answer.outcome, answer.message]))).size).toBe(1);
    expect(await entries("step")).toHaveLength(1);
    const changed = await ada.request("POST", "/v1/steps", {
      ...step,
      run: "run",
      stage: "decide",
      tool: "purge",
      args: {},
    });
    expect([changed.status, changed.body.code]).toEqual([409, "step_conflict"]);

    const halt = await admin.halt();
    await stop();
    const again = await testServer({ store });
    const restarted = ada.at(again.url);
    expect(await restarted.decide("search", step)).toMatchObject({ outcome: "halt", reason: "kill_switch" });
    await again.admin.release(halt.id);
    expect(await restarted.decide("search", step)).toMatchObject({ outcome: "proceed", seq: answers[0].seq });
    expect(await again.entries("step")).toHaveLength(1);
    expect(await again.core.db.run.findFirst()).toMatchObject({ cycles: 1, reservedTokens: 10 });
  });

  test("5: when a step cannot be recorded, the agent does not proceed and the step leaves no trace", async () => {
    const { admin, core, url, entries } = await testServer({ dialect, env: { CHECKSIX_LOG_LEVEL: "silent" } });
    const ada = await admin.addAgent("ada", { budget: { toolCalls: 1 } });
    await ada.observe("Begin.");
    await core.db.$executeRawUnsafe(`ALTER TABLE "Permit" RENAME TO "Away"`);

    const refused = await ada.request("POST", "/v1/steps", {
      id: "d1",
      run: "run",
      stage: "decide",
      tool: "pay",
      args: {},
    });
    expect(refused).toMatchObject({ status: 503, body: { code: "store_unavailable", layer: "store" } });
    expect(refused.headers.get("retry-after")).toBe("1");
    const client = new Checksix({ url, key: ada.key, patienceMs: 300 });
    onTestFinished(() => client.close());
    const tool = vi.fn();
    await expect(client.run().call("pay", {}, tool)).rejects.toBeInstanceOf(UnreachableError);
    expect(tool).not.toHaveBeenCalled();

    await core.writer.idle();
    expect(await entries("step")).toHaveLength(1);
    await core.db.$executeRawUnsafe(`ALTER TABLE "Away" RENAME TO "Permit"`);
    // Had the failed step stayed in memory, this would be a conflict, or over the budget of one call.
    expect(await ada.decide("search", { id: "d1" })).toMatchObject({ outcome: "proceed" });
    await verifyStore(core.db);
  });
});
