import { spawn, spawnSync } from "node:child_process";
import { once } from "node:events";
import { hostname } from "node:os";
import { expect, onTestFinished, test } from "vitest";
import { CLI_PATH } from "@/lib/testing/processes";
import { STUBBORN, STUBBORN_PROCESSES, stateOf } from "@/lib/testing/wrapped";
import { wrapperServer } from "@/lib/testing/wrapper-server";
import { relayTo } from "@/sdk/scenarios/relay";
import { canReap } from "./launch";

const HIDING = canReap() ? [...STUBBORN, "hide"] : STUBBORN;
const SLEEPER = ["sh", "-c", "echo $$; exec sleep 120"];
const allAre = (state: string) => Array(STUBBORN_PROCESSES).fill(state);

test("a halt kills a program that ignores SIGTERM, with every descendant, and says `stopped` only then", async () => {
  const { admin, run, shows, entries } = await wrapperServer();
  const bystander = spawn("sleep", ["120"]);
  onTestFinished(() => void bystander.kill());
  const wrapper = run(["--instance", "one", "--label", "team=a=b", "--grace", "2"], HIDING);
  const pids = await wrapper.pids(STUBBORN_PROCESSES);
  const { id } = await admin.halt({ kind: "tag", tag: "money" });
  await shows(id, { state: "stopping", confirmed: false });
  await shows(id, { state: "stopped" });
  expect(pids.map(stateOf)).toEqual(allAre("gone"));
  expect(await wrapper.exited).toBe(75);
  const force = { ended: "killed", descendants: canReap() ? "all" : "found" };
  const labels = { host: hostname(), pid: String(wrapper.child.pid), team: "a=b" };
  await shows(id, {
    instance: "one",
    confirmed: true,
    labels,
    stoppedAfterMs: expect.toSatisfy((ms) => ms >= 2000),
    ...force,
  });
  expect(await entries("instance.stopped")).toMatchObject([{ leaf: { facts: force } }]);
  expect(stateOf(bystander.pid)).toBe("running");
});

test("a program that obeys SIGTERM has `exited`, does not start under the halt, and another agent's halt is not its own", async () => {
  const { admin, run, shows } = await wrapperServer();
  await admin.addAgent("support");
  await admin.halt({ kind: "agent", agent: "support" });
  const wrapper = run(["--grace", "600"], SLEEPER);
  await wrapper.pids(1);
  const { id } = await admin.halt({ kind: "agent", agent: "billing" }, "Bad deploy");
  expect(await wrapper.exited).toBe(75);
  await shows(id, { state: "stopped", ended: "exited" });
  const late = run([], SLEEPER);
  expect(await late.exited).toBe(75);
  expect(late.output).toEqual({ stdout: "", stderr: expect.stringMatching(/Not starting.*Bad deploy/) });
});

test("with --restart it waits for each release, and ends when it is told to", async () => {
  const { admin, run, shows } = await wrapperServer();
  const first = await admin.halt();
  const wrapper = run(["--restart"], SLEEPER);
  await shows(first.id, { state: "stopped" });
  expect(wrapper.output.stdout).toBe("");
  await admin.release(first.id);
  await wrapper.pids(1);
  const second = await admin.halt();
  await shows(second.id, { state: "stopped", ended: "exited" });
  await admin.release(second.id);
  expect((await wrapper.pids(2)).map(stateOf)).toEqual(["gone", "running"]);
  await shows((await admin.halt()).id, { state: "stopped" });
  wrapper.child.kill("SIGTERM");
  expect(await wrapper.exited).toBe(143);
});

test("input, arguments, environment and exit status pass through, and nothing is left behind", async () => {
  const { run, admin } = await wrapperServer();
  const script = 'cat; printf "[%s]" "$@" "$PERL5OPT"; echo; sleep 120 & echo $!; exit 7';
  const env = { PERL5OPT: "-Mmissing", LC_ALL: "xx_XX" };
  const wrapper = run([], ["sh", "-c", script, "sh", "", "a b", "--grace", "ü$(x)"], env, "in\n");
  expect(await wrapper.exited).toBe(7);
  expect(wrapper.output).toEqual({
    stdout: expect.stringContaining("in\n[][a b][--grace][ü$(x)][-Mmissing]\n"),
    stderr: "",
  });
  expect((await wrapper.pids(1)).map(stateOf)).toEqual(["gone"]);
  expect((await admin.ok("GET", "/v1/instances")).instances).toEqual([]);
  const others = [["sh", "-c", "kill -9 $$"], ["no-such-command; true"], ["/"]];
  expect(await Promise.all(others.map((command) => run([], command).exited))).toEqual([137, 127, 126]);
});

test("bad use is named, and starts nothing", async () => {
  const { run } = await wrapperServer();
  const cases = [
    [["--label", "team"], {}, "KEY=VALUE"],
    [["--grace", "soon"], {}, "seconds"],
    [["--instance", ""], {}, "instance"],
    [[], { CHECKSIX_KEY: "" }, "CHECKSIX_KEY"],
    [["--restart"], { CHECKSIX_KEY: "wrong" }, "key"],
  ];
  for (const [options, env, word] of cases) {
    const { exited, output } = run(options, SLEEPER, env);
    expect([await exited, output]).toEqual([2, { stdout: "", stderr: expect.stringContaining(word) }]);
  }
});

test("signals are passed on, and SIGTERM ends in a goodbye", async () => {
  const { run, entries } = await wrapperServer();
  const script = 'for s in HUP INT USR1; do trap "echo got $s" $s; done; echo $$; while sleep 0.05; do :; done';
  const wrapper = run([], ["sh", "-c", script]);
  await wrapper.pids(1);
  for (const name of ["HUP", "INT", "USR1"]) {
    wrapper.child.kill(`SIG${name}`);
    await wrapper.prints(`got ${name}`);
  }
  wrapper.child.kill("SIGTERM");
  expect(await wrapper.exited).toBe(143);
  expect(wrapper.output.stderr).toBe("");
  expect(await entries("instance.retired")).toMatchObject([{ leaf: { facts: { by: "goodbye" } } }]);
});

test("the program does not outlive `kill -9` of the wrapper", async () => {
  const { run } = await wrapperServer();
  const wrapper = run([], HIDING);
  const pids = await wrapper.pids(STUBBORN_PROCESSES);
  wrapper.child.kill("SIGKILL");
  await expect.poll(() => pids.map(stateOf)).toEqual(allAre("gone"));
});

test("a lost lease ends an enforced program, and not a watched one", async () => {
  const { run, admin, port } = await wrapperServer({ leaseMs: 5000 });
  const relay = await relayTo(port);
  const { key } = await admin.addAgent("watched", { mode: "watch", leaseMs: 5000 });
  const watched = run([], SLEEPER, { CHECKSIX_URL: relay.url, CHECKSIX_KEY: key });
  const [enforced, restarting] = [[], ["--restart"]].map((options) =>
    run(options, SLEEPER, { CHECKSIX_URL: relay.url }),
  );
  const pids = (await Promise.all([watched, enforced, restarting].map((each) => each.pids(1)))).flat();
  relay.frozen = true;
  expect(await enforced.exited).toBe(75);
  await restarting.prints("Waiting to start");
  expect(pids.map(stateOf)).toEqual(["running", "gone", "gone"]);
  relay.frozen = false;
  relay.reset();
  await restarting.pids(2);
  expect(watched.output.stderr).toBe("");
});

test("a drill freezes and thaws, its report says so, and a real halt ends a frozen program", async () => {
  const { run, admin, drill, receipt } = await wrapperServer();
  const wrapper = run(["--instance", "one", "--grace", "0"], HIDING);
  const pids = await wrapper.pids(STUBBORN_PROCESSES);
  // It keeps each drill going until it answers.
  const slow = await admin.addAgent("slow");
  await slow.observe("go", { instance: "slow" });
  const lineOn = async (id: string) => (await receipt(id)).instances[0];

  const { id, haltId } = await drill();
  await expect.poll(() => lineOn(haltId)).toMatchObject({ state: "stopped", frozen: true });
  expect(await lineOn(haltId)).not.toHaveProperty("ended");
  expect(pids.map(stateOf)).toEqual(allAre("frozen"));
  await slow.ok("POST", `/v1/halts/${haltId}/ack`, { instance: "slow", state: "stopped" });
  await expect.poll(() => pids.map(stateOf)).toEqual(allAre("running"));
  const report = await admin.ok("GET", `/v1/drills/${id}`);
  expect(report).toMatchObject({ state: "passed", tested: [{ instance: "one", frozen: true }, { instance: "slow" }] });

  await drill();
  await expect.poll(() => pids.map(stateOf)).toEqual(allAre("frozen"));
  const real = await admin.halt();
  expect(await wrapper.exited).toBe(75);
  expect(await lineOn(real.id)).toMatchObject({ state: "stopped", ended: "killed" });
});

/** Plays a person at an interactive shell: each pair is what to wait for, and what to type then. */
const AT_A_TERMINAL = `
import json, os, pty, sys
pid, terminal = pty.fork()
if pid == 0: os.execvp("bash", ["bash", "--norc", "-i"])
seen = ""
for awaited, typed in json.loads(sys.argv[1]):
    while awaited not in seen:
        text = os.read(terminal, 4096).decode()
        seen += text
        print(text, end="", flush=True)
    seen = seen.split(awaited, 1)[1]
    os.write(terminal, typed.encode())`;

test("the program has the terminal: it reads it, gets Ctrl-C once, and is suspended whole by Ctrl-Z", async () => {
  const { env } = await wrapperServer();
  const PROGRAM = `
import os, signal, subprocess
away = subprocess.Popen(["sleep", "120"], start_new_session=True)
open(os.environ["NOTE"], "w").write(str(away.pid))
interrupts = []
signal.signal(signal.SIGINT, lambda *_: (interrupts.append(1), os.write(1, b"interrupted\\n")))
signal.signal(signal.SIGUSR1, lambda *_: os.write(1, b"count=%d\\n" % len(interrupts)))
print("hello", open("/dev/tty").readline().strip(), flush=True)
input()
os.kill(os.getpgrp(), signal.SIGUSR1)
input()
exit(9)`;
  const away = 'echo "away=$(ps -o stat= -p $(cat $NOTE))"';
  const dialogue = [
    [" ", `export NOTE=$(mktemp); "$NODE" "$CLI" run -- python3 -c "$PROGRAM"\nworld\n`],
    ["hello world", "\x03"],
    ["interrupted", "\x1a"],
    ["Stopped", `${away}; rm $NOTE\n`],
    ["away=T", "fg; echo status=$?\n"],
    ["-c", "\n"],
    ["count=1", "\n"],
    ["status=9", "exit\n"],
  ];
  const person = spawn("python3", ["-c", AT_A_TERMINAL, JSON.stringify(dialogue)], {
    env: { ...process.env, ...env, PROGRAM, NODE: process.execPath, CLI: CLI_PATH, HISTFILE: "" },
  });
  onTestFinished(() => void person.kill());
  let screen = "";
  person.stdout.on("data", (text) => (screen += text));
  await expect.poll(() => screen).toContain("status=9");
});

const CONTAINER = ["--user", "--map-root-user", "--pid", "--kill-child", "--mount-proc"];
const hasContainers = canReap() && spawnSync("unshare", [...CONTAINER, "true"]).status === 0;

test.runIf(hasContainers)(
  "as a container's first process it reaps orphans, passes SIGTERM on, and obeys a halt",
  async () => {
    const { env, admin, shows } = await wrapperServer();
    function contain(command: string[], flags = CONTAINER) {
      const args = [...flags, process.execPath, CLI_PATH, "run", "--grace", "2", "--", ...command];
      const child = spawn("unshare", args, { env: { ...process.env, ...env } });
      onTestFinished(() => void child.kill("SIGKILL"));
      const container = { output: "", exited: once(child, "close").then(([code]) => code) };
      for (const stream of [child.stdout, child.stderr]) stream.on("data", (text) => (container.output += text));
      return container;
    }
    const script =
      'trap "exit 3" TERM; orphan=$(true & echo $!); while [ -e /proc/$orphan ]; do sleep 0.05; done; kill 1; sleep 120 & wait';
    expect(await contain(["sh", "-c", script]).exited).toBe(3);

    const obedient = contain(SLEEPER);
    await expect.poll(() => obedient.output).toMatch(/^\d+$/m);
    const first = await admin.halt();
    await shows(first.id, { state: "stopped", ended: "exited" });
    await obedient.exited;
    await admin.release(first.id);

    const blind = contain(SLEEPER, CONTAINER.slice(0, -1));
    expect([await blind.exited, blind.output]).toEqual([2, expect.stringContaining("own /proc")]);

    const stubborn = contain(HIDING);
    await expect.poll(() => stubborn.output.match(/^\d+$/gm)).toHaveLength(STUBBORN_PROCESSES);
    const { id } = await admin.halt();
    expect(await stubborn.exited).toBe(75);
    await shows(id, { state: "stopped", ended: "killed", descendants: "all", labels: { pid: "1" } });
  },
);
