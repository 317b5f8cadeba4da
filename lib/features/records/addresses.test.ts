import { expect, onTestFinished, test } from "vitest";
import { startReceiver } from "@/lib/testing/receiver";
import { testServer } from "@/lib/testing/server";
import { soon } from "@/lib/testing/soon";
import { startUpstream } from "@/lib/testing/ways-in/upstream";
import { readLedgerPage } from "./queries";

test("nothing that a viewer reads holds the address of an upstream, a destination or the checkpoints' receiver", async () => {
  const { admin, core, url } = await testServer({ env: { CHECKSIX_LOG_LEVEL: "silent" } });
  const [viewer, ada] = [await admin.addPerson("vi", "viewer"), await admin.addAgent("ada")];
  const [upstream, receiver] = [await startUpstream(), await startReceiver()];
  onTestFinished(receiver.close);
  receiver.answer = () => ({ status: 410 });
  const baseUrl = `${upstream.url}/account-zebulon/v1`;
  await admin.ok("PUT", "/v1/upstreams/openai", { baseUrl, key: "a-provider-key" });
  await admin.ok("POST", "/v1/destinations", { name: "pager", type: "webhook", url: `${receiver.url}/zebulon` });
  await admin.ok("PUT", "/v1/ledger/checkpoint-webhook", { url: `${receiver.url}/zebulon` });

  const ask = () =>
    ada.request("POST", "/proxy/openai/v1/chat/completions", {
      model: "m",
      messages: [{ role: "user", content: "Hi" }],
    });
  for (const status of [404, 200]) {
    const error = JSON.stringify({ error: { message: `No route to ${baseUrl}` } });
    upstream.script.push((response) => response.writeHead(status, { "content-type": "application/json" }).end(error));
    await ask();
  }
  upstream.close();
  expect((await ask()).status).toBe(502);
  await admin.halt();
  await expect.poll(async () => (await viewer.ok("GET", "/v1/deliveries?state=failed")).deliveries).toHaveLength(1);
  await expect.poll(async () => (await readLedgerPage(core.db, {}, "viewer")).webhook.failure).toBeDefined();

  await soon(async () => (await viewer.ok("GET", "/v1/health/causes")).causes).toEqual({
    "alerts-destinations": expect.stringMatching(/^pager: .*410/),
    checkpoints: expect.stringContaining("410"),
  });
  const { parts } = await viewer.ok("GET", "/healthz");
  expect(parts.alerts).toEqual({
    state: "failing",
    detail: "A destination takes no messages (alerts-destinations).",
    faults: [{ job: "alerts-destinations", text: "A destination takes no messages", screen: "/alerts/destinations" }],
  });
  const lead = await admin.addPerson("lead", "admin", { tags: ["red"] });
  expect(await lead.ok("GET", "/v1/health/causes")).toEqual({ causes: {} });

  const read = async (path) =>
    (await fetch(url + path, { headers: { authorization: `Bearer ${viewer.secret}` } })).text();
  const paths = [
    "/v1/ledger/export",
    "/v1/destinations",
    "/v1/deliveries",
    "/v1/alerts",
    "/v1/upstreams",
    "/healthz",
    "/v1/health/causes",
  ];
  const seen = [...(await Promise.all(paths.map(read))), JSON.stringify(await readLedgerPage(core.db, {}, "viewer"))];
  for (const text of seen) expect(text).not.toMatch(/zebulon|127\.0\.0\.1/);

  const { host } = new URL(receiver.url);
  expect(await admin.ok("GET", "/v1/destinations")).toMatchObject({ destinations: [{ host }] });
  expect(await readLedgerPage(core.db, {}, "admin")).toMatchObject({ webhook: { host } });
});
