// Agents on LangChain and OpenAI Agents for Python. Those take seconds to import, so one process serves every test.
import { spawn } from "node:child_process";
import { Socket } from "node:net";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { onTestFinished } from "vitest";
import { PACKAGE_ROOT } from "@/lib/base/package-root";
import { FRAMEWORKS_PYTHON } from "../python";

/** The method that runs the agent: LangGraph's four, or OpenAI Agents' two. */
export type How = "invoke" | "stream" | "ainvoke" | "astream" | "run" | "run_streamed";
const ALL: How[] = ["invoke", "stream", "ainvoke", "astream", "run", "run_streamed"];

/** None without the frameworks, and all in the long form. */
export const pythonWays = (...usual: How[]) =>
  (FRAMEWORKS_PYTHON ? (process.env.MODE === "long" ? ALL : usual) : []).map((how) => {
    const isLangChain = !how.startsWith("run");
    return { how, isLangChain, name: `${isLangChain ? "LangChain" : "OpenAI Agents"} for Python, ${how}` };
  });

/** What a call of a tool does. One that waits and obeys ends on a halt; one that ignores it, on `finish`. */
interface Plan {
  result?: unknown;
  error?: string;
  waits?: "obeys" | "ignores";
  /** It calls LangGraph's `interrupt` itself. */
  pauses?: boolean;
}

interface PythonAgent {
  /** Also the name of the model that it asks for. */
  name: string;
  url: string;
  key: string;
  model: { base_url: string; api_key: string };
  system?: string;
  /** Each call takes the next plan, and the last one stands. */
  tools?: Record<string, Plan[]>;
  /** In LangGraph, the first agent's workers come back to it. */
  handsTo?: string[];
  /** Agents that it has as tools. */
  uses?: string[];
  /** In OpenAI Agents, those that its guardrails run. */
  asksFirst?: string[];
  builtBy?: "create_react_agent" | "hand";
  /** It has middleware that brings the tool `write_todos`. */
  keepsTodos?: boolean;
  /** It has middleware that calls its model, to summarise and to choose tools. */
  summarises?: boolean;
  /** In OpenAI Agents, where another agent `uses` it. */
  startedBy?: "Runner" | "the supervised runner" | "as_tool with a run_config";
  /** In OpenAI Agents, it is not in the list given to `supervised`. */
  isUnlisted?: boolean;
  hasNoAdapter?: boolean;
  /** In LangChain, a tool's result is its answer. */
  returnsDirectly?: boolean;
  hasShell?: boolean;
  /** The JSON Schema of its answer. */
  answers?: object;
}

export interface PythonTeam {
  how: How;
  agents: PythonAgent[];
  /** The adapter's. */
  options?: object;
  /** The graph has a checkpointer. */
  persists?: boolean;
  /** Each prompt is sent with the messages so far. */
  remembers?: boolean;
  /** A handoff gives its receiver only the argument `brief`. */
  briefs?: boolean;
  inOneRun?: boolean;
  patience?: number;
}

interface Line {
  id?: number;
  value?: unknown;
  error?: object;
  team?: number;
  event?: string;
  text?: string;
}

function startPython() {
  const env = { PATH: process.env.PATH, PYTHONPATH: join(PACKAGE_ROOT, "sdk/python"), NODE_ENV: "test" } as const;
  const child = spawn(FRAMEWORKS_PYTHON ?? "python3", [join(import.meta.dirname, "python-agents.py")], { env });
  // It ends with its input, and must not keep this process from ending.
  child.unref();
  for (const pipe of [child.stdin, child.stdout, child.stderr]) if (pipe instanceof Socket) pipe.unref();
  const waiting = new Map<number, (line: Line) => void>();
  const teams: { events: string[]; streamed: string[] }[] = [];
  let [stderr, count] = ["", 0];
  child.stderr.on("data", (text) => (stderr += text));
  child.on("close", () => {
    for (const settle of waiting.values()) settle({ error: { message: `Python has exited. ${stderr}` } });
  });
  createInterface(child.stdout).on("line", (text) => {
    const line: Line = JSON.parse(text);
    if (line.event) teams[line.team ?? -1]?.events.push(line.event);
    else if (line.text) teams[line.team ?? -1]?.streamed.push(line.text);
    else waiting.get(line.id ?? -1)?.(line);
  });
  const send = (team: number, command: string, ...args: unknown[]) =>
    new Promise((resolve, reject) => {
      waiting.set(++count, ({ value, error }) => (error ? reject(Object.assign(new Error(), error)) : resolve(value)));
      child.stdin.write(`${JSON.stringify({ id: count, team, command, args })}\n`);
    });
  return { teams, send };
}

let python: ReturnType<typeof startPython> | undefined;

export async function pythonTeam(spec: PythonTeam) {
  python ??= startPython();
  const heard = { events: [] as string[], streamed: [] as string[] };
  const send = python.send.bind(undefined, python.teams.push(heard) - 1);
  await send("build", spec);
  onTestFinished(async () => void (await send("close")));
  return {
    /** `events` has the name of each tool that ran, or `started` and `cancelled` for one that waits. */
    ...heard,
    /** Resolves with `{ answer }`, or with `{ held }` for the framework's interrupt. */
    ask: (prompt: string, thread?: string) => send("ask", prompt, thread),
    /** In OpenAI Agents, each agent in turn is given the history, in a run of its own. The first stops at its tool. */
    relay: (prompt: string) => send("relay", prompt),
    /** Tells the framework that what was held is approved. */
    resume: (thread?: string) => send("resume", thread),
    /** The SDK is loaded afresh. Only what the framework has persisted remains. */
    restart: () => send("restart"),
    /** Changes the last message that LangChain remembers, and keeps its metadata. */
    rewrite: (text: string) => send("rewrite", text),
    ready: () => send("ready"),
    finish: () => send("finish"),
  };
}
