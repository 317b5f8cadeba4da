// Runs each scenario through every SDK at once, each in a real process and against a real server.
import { spawn } from "node:child_process";
import { randomUUID } from "node:crypto";
import { once } from "node:events";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { afterAll, expect, onTestFinished, test } from "vitest";
import { testServer } from "@/lib/testing/server";
import { readJson, writeJson } from "../typescript/src/json";
import { relayTo } from "./relay";

const here = (path: string) => join(import.meta.dirname, path);

/** An SDK joins the suite with a driver: a program that takes one command a line, and answers each when it ends. */
const DRIVERS = {
  typescript: [process.execPath, here("driver.mjs")],
  "python-sync": ["python3", "-W", "error", here("driver.py"), "sync"],
  "python-async": ["python3", "-W", "error", here("driver.py"), "async"],
};
type Sdk = keyof typeof DRIVERS;

/** What a tool does. By default it returns "done". */
interface Plan {
  returns?: unknown;
  /** Returns a value that cannot be written as JSON. */
  unsendable?: boolean;
  /** Returns a text of this length. */
  bytes?: number;
  throws?: { message: string; layer?: string; provider?: boolean };
  /** First waits for `finish`. One that obeys also ends on a halt. */
  waits?: "obeys" | "ignores";
}

function startProgram(sdk: Sdk) {
  const [program, ...args] = DRIVERS[sdk];
  const child = spawn(program, args, { env: { ...process.env, PYTHONPATH: here("../python") } });
  let stderr = "";
  child.stderr.on("data", (text) => (stderr += text));
  const exited = once(child, "close").then(([code]) => ({ code, stderr }));
  const waiting = [];
  createInterface(child.stdout).on("line", (line) => {
    const { id, value, error } = readJson(line);
    if (error) waiting[id].reject(Object.assign(new Error(), error));
    else waiting[id].resolve(value);
  });
  exited.then(() => waiting.forEach(({ reject }) => void reject(new Error(`The driver has exited. ${stderr}`))));

  function send(command: string, args: unknown[] = [], uncaught = false) {
    const id = waiting.length;
    const answer = new Promise((resolve, reject) => waiting.push({ resolve, reject }));
    child.stdin.write(`${writeJson({ id, command, args, uncaught })}\n`);
    // A scenario may look at the outcome only later.
    answer.catch(() => {});
    return answer;
  }
  const toolState = (name: string) => send("tool", [name]);

  return {
    exited,
    kill: () => void child.kill("SIGKILL"),
    /** Makes a new client, and forgets the runs and tools of the last. */
    connect: (url: string, key: string, patienceMs: number) => send("connect", [url, key, patienceMs]),
    ready: () => send("ready"),
    close: () => send("close"),
    /** The program runs out of work, without closing its client. */
    async exit() {
      child.stdin.end();
      expect(await exited).toEqual({ code: 0, stderr: "" });
    },
    /** How often the tool was called, and whether the signal of its last call has fired. */
    tool: toolState,
    started: (name: string) => expect.poll(() => toolState(name)).toMatchObject({ calls: 1 }),
    finish: (name: string) => send("finish", [name]),
    ballots: () => send("ballots"),
    vote: (id: string, vote: string, options = {}) => send("vote", [id, vote, options]),
    /** A loop that makes this decision once, and responds with its result or the name of its error. */
    supervise: (decision: object, plan: Plan = {}) => send("supervise", [{ args: {}, ...decision }, plan]),
    async run({ id = randomUUID(), ...options }: { id?: string; parentRun?: string; parentToken?: string } = {}) {
      await send("open", [id, options]);
      const method = (name: string, args: unknown[] = [], options = {}) => send("run", [id, name, args, options]);
      return {
        observe: (content: string, options?: object) => method("observe", [content], options),
        orient: (content: string, options?: object) => method("orient", [content], options),
        decide: (tool: string, args = {}, options?: object) => method("decide", [tool, args], options),
        commit: (tool: string, args: unknown) => method("commit", [tool, args]),
        /** Draws, and calls `buy` with the choice, which it returns. */
        callDrawn: (request: object) => send("callDrawn", [id, request]),
        peerAction: (action: object) => send("peerAction", [id, action]),
        act: (decision: string, report: object) => method("act", [decision], report),
        respond: (content: string, options?: object) => method("respond", [content], options),
        resumed: () => method("resumed"),
        sitOutDrill: () => method("sitOutDrill"),
        end: () => method("end"),
        stopped: () => send("stopped", [id]),
        /** `options` may hold `args`, `estimate`, `usage` and `interruptible`. */
        call: (name: string, plan: Plan = {}, options = {}) => send("call", [id, name, plan, options]),
        callUncaught: (name: string, plan: Plan) => send("call", [id, name, plan, {}], true),
        track: (name: string, plan: Plan) => send("track", [id, name, plan]),
      };
    },
  };
}

interface Setting {
  policy?: object;
  /** For a scenario that stops its server, or needs the whole fleet. Otherwise the SDKs share one. */
  ownServer?: boolean;
  /** For a scenario that ends its program. Otherwise the next scenario reuses the process, which saves time. */
  endsProgram?: boolean;
  /** The scenario calls `connect` itself. */
  unconnected?: boolean;
}

type Program = ReturnType<typeof startProgram>;
type Server = Awaited<ReturnType<typeof testServer>>;
type Play = (world: Awaited<ReturnType<typeof stage>>) => Promise<void>;

/** The agent is named after its SDK, and all that this returns is limited to that agent. */
async function stage(sdk: Sdk, program: Program, server: Server, { policy, unconnected }: Setting) {
  const { admin, core } = server;
  const { key } = await admin.addAgent(sdk, policy);
  const relay = await relayTo(server.port);
  const connect = (options = {}) => program.connect(relay.url, options.key ?? key, options.patienceMs ?? 30_000);
  if (!unconnected) await connect().then(program.ready);
  const receipt = (id: string) => admin.ok("GET", `/v1/halts/${id}`);
  const entries = async (kind: string) => (await server.entries(kind)).filter(({ leaf }) => leaf.agent === sdk);
  return {
    ...server,
    agent: sdk,
    relay,
    connect,
    program,
    receipt,
    entries,
    steps: async () => (await entries("step")).map(({ leaf }) => `${leaf.stage} ${leaf.outcome}`),
    halt: (run?: string) => admin.halt({ kind: run ? "run" : "agent", agent: sdk, run }, "Bad deploy"),
    drill: () => admin.ok("POST", "/v1/drills", { scope: { kind: "agent", agent: sdk }, deadlineMs: 60_000 }),
    shows: (id: string, line: object) => expect.poll(async () => (await receipt(id)).instances).toMatchObject([line]),
    openPermits: () => core.db.permit.count({ where: { agent: sdk } }),
    /** The path at which to decide the agent's open hold, once there is one. */
    async openHold() {
      const find = () => core.db.review.findFirst({ where: { kind: "hold", state: "open", agent: sdk } });
      await expect.poll(find).not.toBeNull();
      return `/v1/reviews/${(await find())?.id}/decision`;
    },
    /** Resolves once the SDK has read all that its signal stream has carried so far. */
    async caughtUp() {
      relay.traffic = "";
      await admin.ok("POST", "/v1/probes");
      await expect.poll(() => relay.traffic).toMatch(/event: probe\ndata: \{"id":"([^"]+)".*\/v1\/probes\/\1\/ack/s);
    },
  };
}

/** Call it once in a test file. It returns the function that declares a scenario. */
export function scenarios() {
  const sdks = Object.keys(DRIVERS);
  const programs: Partial<Record<Sdk, Program>> = {};
  afterAll(() => Promise.all(Object.values(programs).map((program) => program.exit())));

  async function playWith(sdk: Sdk, shared: Server | undefined, setting: Setting, play: Play) {
    const program = programs[sdk] ?? startProgram(sdk);
    // Only a program that comes through cleanly is used again.
    delete programs[sdk];
    onTestFinished(() => (programs[sdk] === program ? undefined : program.kill()));
    await play(await stage(sdk, program, shared ?? (await testServer()), setting));
    if (setting.endsProgram) return;
    await program.close();
    programs[sdk] = program;
  }

  return (name: string, setting: Setting, play: Play) =>
    test(name, async () => {
      const shared = setting.ownServer ? undefined : await testServer();
      const results = await Promise.allSettled(sdks.map((sdk) => playWith(sdk, shared, setting, play)));
      const failed = sdks.filter((_, index) => results[index].status === "rejected");
      const cause = results.find(({ status }) => status === "rejected")?.reason;
      if (failed.length > 0) throw new Error(`It failed with ${failed.join(" and ")}.`, { cause });
    });
}
