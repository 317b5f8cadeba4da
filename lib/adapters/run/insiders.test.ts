import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { describe, expect, test } from "vitest";
import { PACKAGE_ROOT } from "@/lib/base/package-root";
import { wrapperServer } from "@/lib/testing/wrapper-server";
import { relayTo } from "@/sdk/scenarios/relay";

/** Two clients. One is idle. The other runs a tool in each of two runs, and takes a moment to clean up after a halt. */
const PROGRAMS = {
  typescript: [
    process.execPath,
    "--input-type=module",
    "-e",
    `
import { setTimeout as sleep } from "node:timers/promises";
import { Checksix } from ${JSON.stringify(join(PACKAGE_ROOT, "sdk/typescript/dist/index.js"))};
const [idle, busy] = [new Checksix(), new Checksix({ instance: "own", labels: { role: "refunds" } })];
await Promise.all([idle.ready(), busy.ready()]);
for (const id of ["first", "second"]) {
  const tool = async (_, { signal }) => {
    console.log(id, "works");
    await sleep(120_000, null, { signal }).finally(() => sleep(300));
  };
  await busy.run({ id }).call("refund", {}, tool).catch((error) => console.log(id, error.reason));
}`,
  ],
  python: [
    "python3",
    "-uc",
    `
import time
from checksix import Checksix, HaltedError, current_signal, tool
idle, busy = Checksix(), Checksix(instance="own", labels={"role": "refunds"})
idle.ready(), busy.ready()
@tool
def refund(id):
    print(id, "works")
    try: current_signal().sleep(120)
    finally: time.sleep(0.3)
for id in ["first", "second"]:
    try:
        with busy.run(id=id): refund(id)
    except HaltedError as error: print(id, error.reason)`,
  ],
};
const env = { PYTHONPATH: join(PACKAGE_ROOT, "sdk/python") };
const OPTIONS = ["--instance", "one", "--grace", "60"];

describe.each(Object.entries(PROGRAMS))("the %s SDK inside", (_, command) => {
  test("is the same instance, answers a halt of one run, and stops cleanly before any signal", async () => {
    const { run, admin, shows, receipt, entries } = await wrapperServer();
    const wrapper = run(OPTIONS, command, env);
    await wrapper.prints("first works");
    const labels = { pid: String(wrapper.child.pid), role: "refunds" };
    await expect
      .poll(() => admin.ok("GET", "/v1/instances"))
      .toMatchObject({ instances: [{ instance: "one", labels }] });

    const ofRun = await admin.halt({ kind: "run", agent: "billing", run: "first" });
    await shows(ofRun.id, { instance: "one", state: "stopped", openPermits: 0 });
    // The idle client's `stopped` did not speak for the busy one.
    const [{ leaf }] = await entries("instance.stopped");
    expect(leaf.seq).toBeGreaterThan((await receipt(ofRun.id)).lateActs[0].seq);
    await wrapper.prints("second works");

    const { id } = await admin.halt();
    expect(await wrapper.exited).toBe(75);
    expect(wrapper.output.stdout).toBe("first works\nfirst kill_switch\nsecond works\nsecond kill_switch\n");
    await shows(id, { instance: "one", state: "stopped", ended: "exited", openPermits: 0 });
    expect(await entries("instance.retired")).toHaveLength(1);
  });
});

test("SDKs inside keep their work through a freeze longer than the lease, and hear when it is really lost", async () => {
  const { run, admin, drill, receipt, port } = await wrapperServer({ leaseMs: 5000 });
  const relay = await relayTo(port);
  const wrappers = Object.values(PROGRAMS).map((command) => run([], command, { ...env, CHECKSIX_URL: relay.url }));
  for (const { prints } of wrappers) await prints("first works");
  // It keeps the drill going until it answers.
  const slow = await admin.addAgent("slow");
  await slow.observe("go", { instance: "slow" });
  const { haltId } = await drill();
  const frozen = { confirmed: true, frozen: true };
  await expect.poll(async () => (await receipt(haltId)).instances).toMatchObject([frozen, frozen, {}]);
  await sleep(5500);
  await slow.ok("POST", `/v1/halts/${haltId}/ack`, { instance: "slow", state: "stopped" });
  for (const { prints } of wrappers) await prints("The drill is over");
  await sleep(700);
  for (const { output } of wrappers) expect(output.stdout).toBe("first works\n");

  relay.down = true;
  relay.reset();
  for (const { exited, output } of wrappers)
    expect([await exited, output.stdout]).toEqual([75, expect.stringContaining("first supervisor_unreachable")]);
});

/** Each calls tools as fast as it can, and knows nothing of drills. */
const BUSY_PROGRAMS = [
  [
    ...PROGRAMS.typescript.slice(0, -1),
    `
import { Checksix } from ${JSON.stringify(join(PACKAGE_ROOT, "sdk/typescript/dist/index.js"))};
const client = new Checksix();
for (;;) {
  const run = client.run();
  await run.observe("A ticket");
  await run.call("refund", {}, () => console.log("."));
  run.end();
}`,
  ],
  [
    ...PROGRAMS.python.slice(0, -1),
    `
from checksix import Checksix, tool
client = Checksix()
@tool
def refund(): print(".")
while True:
    with client.run() as run:
        run.observe("A ticket")
        refund()`,
  ],
];

test("a step that a drill refuses just before the freeze is asked again, so the program goes on", async () => {
  const { run, admin, drill, entries } = await wrapperServer();
  const wrappers = BUSY_PROGRAMS.map((command) => run([], command, env));
  const goOn = async () => {
    for (const { output } of wrappers) {
      const before = output.stdout.length;
      await expect.poll(() => output.stdout.length, output.stderr).toBeGreaterThan(before + 4);
    }
  };
  await goOn();
  // While the wrappers are held up, their programs are sure to meet the drill first.
  for (const { child } of wrappers) child.kill("SIGSTOP");
  const { id } = await drill();
  const refused = async () =>
    (await entries("step")).filter(({ leaf }) => leaf.outcome === "halt" && leaf.stage !== "act");
  await expect.poll(async () => new Set((await refused()).map(({ leaf }) => leaf.instance)).size).toBe(2);
  for (const { child } of wrappers) child.kill("SIGCONT");
  await expect.poll(async () => (await admin.ok("GET", `/v1/drills/${id}`)).state).toBe("passed");
  await goOn();
  for (const { output } of wrappers) expect(output.stderr).not.toContain("HaltedError");
});
