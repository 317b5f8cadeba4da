// check-image.ts runs this, with the folder in which it built the image.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { chmodSync, chownSync, mkdirSync, mkdtempSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { type TestContext, test } from "node:test";
import { Api } from "@/lib/testing/api";
import { startPostgres } from "../testing/postgres";
import { type Container, type Image, runContainer, startContainer } from "./container";
import { podOf } from "./pod";
import { kubernetes, postgres } from "./programs";
import { CHART, EXAMPLE_AGENT, eventually, ON_A_VOLUME, ON_POSTGRESQL } from "./scenario-parts";

const CORE_URL = "http://127.0.0.1:4600";
const STUBBORN_AGENT = `process.on("SIGTERM", () => {});
setInterval(() => {}, 1000);
console.log("Working, with", process.env.OPENAI_BASE_URL);`;

const scratch = process.argv[2] ?? assert.fail("Run `npm run check:image`.");
const image: Image = JSON.parse(readFileSync(join(scratch, "image.json"), "utf8"));

function folder(mode: number, group = 0): string {
  const path = mkdtempSync(join(scratch, "volume-"));
  chownSync(path, 0, group);
  chmodSync(path, mode);
  return path;
}
const emptyDir = () => folder(0o777);
/** As a kubelet leaves it for a pod's fsGroup. */
const newClaim = () => folder(0o2775, 1000);

const render = (values: object) =>
  execFileSync(kubernetes("helm"), ["template", "checksix", CHART, "-f", "-"], {
    input: JSON.stringify(values),
    encoding: "utf8",
  });

const cli = (beside: Omit<Container, "command">, ...args: string[]) =>
  runContainer({ ...beside, command: ["checksix", ...args] });
const adminOf = (core: Container) => new Api(CORE_URL, cli(core, "token", "create", "checker", "--role", "admin"));

const healthBecomes = (status: number) =>
  eventually(async () => assert.equal((await fetch(`${CORE_URL}/healthz`)).status, status));

function start(context: TestContext, container: Container) {
  const running = startContainer(container);
  context.after(() => running.stop("SIGKILL"));
  return running;
}

async function startCore(context: TestContext, pod: ReturnType<typeof podOf>) {
  const core = start(context, pod.container);
  for (const probe of ["startupProbe", "livenessProbe", "readinessProbe"] as const)
    await eventually(async () => assert.ok(await pod.passes(probe))).catch(() => assert.fail(core.log()));
  return core;
}

/** A screen that fails after its first byte is still a 200, so only the log shows it. */
async function checkScreen(admin: Api, core: { log(): string }): Promise<void> {
  await admin.addAgent("in-the-image");
  const page = await eventually(() => admin.ok("GET", "/agents")).then(String, () => assert.fail(core.log()));
  assert.match(page, /in-the-image/);
  await admin.ok("GET", /\/_next\/static\/[\w./~-]+/.exec(page)?.[0] ?? assert.fail("The page has no script."));
  assert.doesNotMatch(core.log(), /"level":"(warn|error)"/);
}

test("the image serves by its own command, and passes its health check", async (context) => {
  const container = { ...image, command: [...image.entrypoint, ...image.cmd] };
  const checkHealth = () => runContainer({ ...image, command: image.healthcheck });
  assert.throws(checkHealth, /ECONNREFUSED/);
  const core = start(context, container);
  await eventually(() => assert.match(core.log(), /Create the first admin/));
  checkHealth();
  await checkScreen(adminOf(container), core);
  cli(container, "doctor");
  assert.equal(await core.stop(), 0);
});

test("the chart's core on a volume halts the example agent, and keeps the halt in a new pod", async (context) => {
  const cluster = { image, secret: {}, claim: newClaim(), emptyDir };
  const pod = podOf(render(ON_A_VOLUME), cluster);
  const core = await startCore(context, pod);
  const admin = adminOf(pod.container);
  await checkScreen(admin, core);

  const secret = { CHECKSIX_URL: CORE_URL, CHECKSIX_KEY: cli(pod.container, "agent", "create", "billing-bot") };
  mkdirSync(join(image.root, "agent"), { recursive: true });
  writeFileSync(join(image.root, "agent/main.js"), STUBBORN_AGENT);
  const agent = start(context, podOf(readFileSync(EXAMPLE_AGENT, "utf8"), { image, secret, emptyDir }).container);
  const starts = () => agent.log().split(`Working, with ${CORE_URL}/proxy/openai/v1`).length - 1;
  await eventually(() => assert.equal(starts(), 1, agent.log()));
  const { id } = await admin.halt();
  await eventually(async () => {
    const { instances } = await admin.call("GET /v1/halts/{id}", { params: { id } });
    assert.deepEqual(
      instances.map(({ state, labels }) => [state, labels.pod, labels.pid]),
      [["stopped", "a-pod", "1"]],
    );
  });

  const signed = await admin.call("GET /v1/ledger/checkpoint");
  assert.equal(await core.stop(), 0);
  const next = podOf(render(ON_A_VOLUME), cluster);
  await startCore(context, next);
  assert.equal((await admin.call("GET /v1/ledger/checkpoint")).verifierKey, signed.verifierKey);
  cli(next.container, "backup", "/tmp/backup.db");
  cli(next.container, "doctor");
  assert.equal(starts(), 1);
  await admin.release(id);
  await eventually(() => assert.equal(starts(), 2));
});

test("the chart's cores on PostgreSQL outlive its outage, drain, and sign alike", async (context) => {
  const database = await startPostgres(postgres());
  context.after(database.remove);
  const secret = {
    CHECKSIX_DATABASE_URL: database.url,
    CHECKSIX_SECRET: cli(image, "secret", "new"),
    CHECKSIX_SIGNING_KEY: cli(image, "ledger", "new-key"),
    CHECKSIX_OIDC_CLIENT_SECRET: "from the provider",
  };
  const newPod = () => podOf(render(ON_POSTGRESQL), { image, secret, emptyDir });
  const pod = newPod();
  const core = await startCore(context, pod);
  const admin = adminOf(pod.container);
  await checkScreen(admin, core);
  assert.match(String(await new Api(CORE_URL).ok("GET", "/sign-in")), /single sign-on/i);
  const signed = await admin.call("GET /v1/ledger/checkpoint");

  database.crash();
  await healthBecomes(503);
  // The Service keeps a ready pod, and with it the kill switch.
  for (const probe of ["livenessProbe", "readinessProbe"] as const) assert.ok(await pod.passes(probe));
  const form = new URLSearchParams({ token: admin.secret ?? "", reason: "From the emergency page" });
  const page = await fetch(`${CORE_URL}/emergency`, { method: "POST", body: form });
  assert.match(await page.text(), /is in force on this server/);
  const withToken = { ...pod.container, env: { ...pod.container.env, CHECKSIX_TOKEN: admin.secret ?? "" } };
  assert.throws(() => cli(withToken, "halt", "--reason", "The database is down"), /is in force on this server/);
  database.start();
  await healthBecomes(200);
  await eventually(async () => assert.equal((await admin.call("GET /v1/halts")).rows.length, 2));

  const [askedAt, exited] = [Date.now(), core.stop()];
  await healthBecomes(503);
  const { id } = await admin.halt();
  assert.equal(await exited, 0);
  assert.ok(Date.now() - askedAt < pod.graceMs, "Kubernetes would have killed it.");

  await startCore(context, newPod());
  assert.equal((await admin.call("GET /v1/ledger/checkpoint")).verifierKey, signed.verifierKey);
  await admin.release(id);
});
