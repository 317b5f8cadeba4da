// What 50 rules add to a decision in a conversation of 200 calls, as an agent sees it. Every rule judges the tool and
// reads every call, which is the worst that such a policy can do. Usage: npm run bench:rules -- [--postgresql]
import { cpus } from "node:os";
import { parseArgs } from "node:util";
import { Api, type TestAgent } from "@/lib/testing/api";
import { createScratchStore } from "@/lib/testing/databases";
import { runCli, spawnServer } from "@/lib/testing/processes";

const [RULES, CALLS, DECISIONS, WARM_UP] = [50, 200, 20, 3];
const CONVERSATIONS = WARM_UP + 15;
const TOOLS = ["get_order", "get_user", "get_product", "search", "refund"];

const SHAPES = [
  "calls.exists(c, c.tool == 'get_order' && c.state == 'ok' && c.output.id == args.order && c.output.status != 'N')",
  "!calls.exists(c, c.tool == 'refund' && c.args.order == args.order + 'N')",
  "calls.filter(c, c.tool == 'refund').map(c, c.args.usd).sum() + args.usd <= 10000N",
  "calls.all(c, c.tool != 'get_user' || c.output.status != 'banned N') && user.matches('(?i)\\\\byes\\\\b')",
  "size(calls.filter(c, c.state == 'failed')) <= 1N",
];
const rules = Array.from({ length: RULES }, (_, n) => ({
  name: `rule-${n}`,
  require: SHAPES[n % SHAPES.length]?.replace("N", String(n)),
  tools: ["return_order"],
}));

async function converse(agent: TestAgent, conversation: string): Promise<void> {
  for (let turn = 0; turn < CALLS / 20; turn++) {
    const place = { run: `${conversation} ${turn}`, conversation };
    const user = {
      id: "user",
      stage: "observe",
      content: "Yes, please.",
      source: { kind: "EXTERNAL", channel: "user" },
    };
    const calls = Array.from({ length: 20 }, (_, at) => {
      const [n, tool] = [turn * 20 + at, TOOLS.at(-1 - (at % TOOLS.length))];
      const items = Array.from({ length: 4 }, (_, item) => ({ name: `Item ${n} ${item}`, price: 12.5, size: "large" }));
      return [
        { id: `d${n}`, stage: "decide", tool, args: { order: `order ${n}`, usd: 12.5 } },
        { id: `a${n}`, stage: "act", decision: `d${n}`, ok: true, output: { id: `order ${n}`, status: "sent", items } },
      ];
    });
    await agent.ok("POST", "/v1/steps", { steps: [user, ...calls.flat()].map((step) => ({ ...step, ...place })) });
  }
}

async function decisionMs(agent: TestAgent, conversation: string, n: number): Promise<number> {
  const fields = { run: `${conversation} last`, conversation, args: { order: `order ${CALLS - 1}`, usd: n } };
  const startedMs = performance.now();
  const { outcome, message } = await agent.decide("return_order", fields);
  if (outcome !== "proceed") throw new Error(`A decision was answered ${outcome}: ${message}`);
  return performance.now() - startedMs;
}

const median = (values: number[]): number => values.toSorted((a, b) => a - b)[values.length >> 1] ?? Number.NaN;

const { values: options } = parseArgs({ options: { postgresql: { type: "boolean" } } });
const store = await createScratchStore(options.postgresql ? "postgresql" : "sqlite");
const server = await spawnServer(store.env);
try {
  const { stdout: token } = await runCli(["token", "create", "bench", "--role", "admin"], store.env);
  const admin = new Api(server.url, token.trim());
  const sides = [
    { agent: await admin.addAgent("plain"), timesMs: [] as number[], firstMs: [] as number[] },
    { agent: await admin.addAgent("ruled", { rules }), timesMs: [] as number[], firstMs: [] as number[] },
  ];
  for (let round = 0; round < CONVERSATIONS; round++) {
    for (const { agent } of sides) await converse(agent, `chat ${round}`);
    for (let n = 0; n < DECISIONS; n++) {
      for (const { agent, timesMs, firstMs } of sides) {
        const ms = await decisionMs(agent, `chat ${round}`, n);
        if (round >= WARM_UP) (n === 0 ? firstMs : timesMs).push(ms);
      }
    }
  }
  const [plain = 0, ruled = 0] = sides.map(({ timesMs }) => median(timesMs));
  const [, first = 0] = sides.map(({ firstMs }) => median(firstMs));
  console.log(`${cpus().length} × ${cpus()[0]?.model}, Node ${process.versions.node}. Medians, over HTTP.`);
  console.log(`A decision takes ${plain.toFixed(2)} ms with no rules, and ${ruled.toFixed(2)} ms with ${RULES}.`);
  console.log(`The rules add ${(ruled - plain).toFixed(2)} ms.`);
  console.log(`The first that they judge in a conversation, whose calls must be read, takes ${first.toFixed(0)} ms.`);
} finally {
  await server.stop("SIGTERM");
  await store.remove();
}
