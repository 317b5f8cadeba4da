// Works the built TypeScript SDK for the shared scenarios. harness.ts describes the commands.
import { createInterface } from "node:readline";
import { Checksix, supervise } from "../typescript/dist/index.js";
import { readJson, writeJson } from "../typescript/dist/json.js";

let client, runs, tools;

class OpenAIError extends Error {}

async function work(name, { returns, unsendable, bytes, throws, waits }, signal) {
  tools[name] = { calls: (tools[name]?.calls ?? 0) + 1, signal };
  if (throws) throw Object.assign(new (throws.provider ? OpenAIError : Error)(throws.message), throws);
  if (waits)
    await new Promise((resolve, reject) => {
      tools[name].finish = resolve;
      if (waits === "obeys") signal.addEventListener("abort", () => reject(new Error("aborted")));
    });
  if (!unsendable) return bytes ? "x".repeat(bytes) : (returns ?? "done");
  const circle = {};
  return Object.assign(circle, { circle });
}

const commands = {
  connect(url, key, patienceMs) {
    [client, runs, tools] = [new Checksix({ url, key, patienceMs, instance: "one" }), {}, {}];
  },
  ready: () => client.ready(),
  close: () => client.close(),
  open(id, options) {
    runs[id] = client.run({ ...options, id });
  },
  run: (id, method, args, options) => runs[id][method](...args, ...(args.length > 0 ? [options] : [])),
  stopped: (id) => runs[id].signal.aborted,
  call: (id, name, tool, { args = {}, usage, ...options }) =>
    runs[id].tool(name, (_, { signal }) => work(name, tool, signal), { ...options, usage: () => usage })(args),
  async callDrawn(id, request) {
    const { choice, decision } = await runs[id].draw(request);
    return runs[id].call("buy", { venue: choice }, () => choice, decision);
  },
  peerAction: (id, action) => runs[id].peerAction(action),
  ballots: () => client.ballots.list(),
  vote: (id, vote, options) => client.ballots.vote(id, vote, options),
  supervise: (decision, tool) =>
    supervise({
      client,
      observe: () => "A refund is due.",
      orient: (_, { describe }) => describe({ model: "gpt-4o" }) && "Refund it.",
      decide: (_, { last }) => (last ? { done: true, response: last.ok ? last.result : last.error.name } : decision),
      act: (_, { signal }) => work(decision.tool, tool, signal),
    }),
  track: (id, name, tool) => runs[id].track((signal) => work(name, tool, signal)),
  tool: (name) => ({ calls: tools[name]?.calls ?? 0, stopped: tools[name]?.signal.aborted }),
  finish: (name) => tools[name].finish(),
};

createInterface(process.stdin).on("line", async (line) => {
  const { id, command, args, uncaught } = readJson(line);
  try {
    console.log(writeJson({ id, value: await commands[command](...args) }));
  } catch (error) {
    if (uncaught) throw error;
    console.log(writeJson({ id, error: { ...error, name: error.name, message: error.message, drill: error.drill } }));
  }
});
