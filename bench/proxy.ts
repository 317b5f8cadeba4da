// What the model proxy adds to a 20 KB request: the same request is sent straight to a loopback upstream and
// through a real server with every default check on, turn about, and the medians are compared.
import { Agent, request } from "node:http";
import { text } from "node:stream/consumers";
import { Api } from "@/lib/testing/api";
import { createScratchStore } from "@/lib/testing/databases";
import { runCli, spawnServer } from "@/lib/testing/processes";
import { startUpstream } from "@/lib/testing/ways-in/upstream";

const TARGET_MS = 5;
const REQUEST_BYTES = 20_000;
const [WARM_UPS, SAMPLES] = [300, 500];
const SENTENCE = "The parcel left the depot on Tuesday and should reach the customer within three working days. ";

const prose = (mark: string, bytes: number) =>
  `${mark}: ${SENTENCE.repeat(bytes / SENTENCE.length + 1)}`.slice(0, bytes);
const history = Array.from({ length: 19 }, (_, turn) => ({
  role: turn === 0 ? "system" : turn % 2 ? "user" : "assistant",
  content: prose(`Turn ${turn}`, REQUEST_BYTES / 20),
}));
const conversation = (n: number) => [...history, { role: "user", content: prose(`Question ${n}`, REQUEST_BYTES / 20) }];

const CASES: Record<string, (n: number) => object> = {
  "1 KB new in a conversation": (n) => ({ messages: conversation(n) }),
  "the same, streamed": (n) => ({ messages: conversation(n), stream: true }),
  "the same, answered with a tool call": (n) => ({ messages: conversation(n), tool_choice: "required" }),
  "all 20 KB new": (n) => ({ messages: [{ role: "user", content: prose(`Document ${n}`, REQUEST_BYTES) }] }),
};

const connections = new Agent({ keepAlive: true });

function timeMs(url: string, key: string, body: string): Promise<number> {
  const startMs = performance.now();
  const headers = { authorization: `Bearer ${key}`, "content-type": "application/json" };
  return new Promise((resolve, reject) => {
    request(url, { method: "POST", headers, agent: connections }, async (reply) => {
      const answer = await text(reply);
      if (reply.statusCode === 200 && !answer.includes('"error"')) resolve(performance.now() - startMs);
      else reject(new Error(`${url} answered ${reply.statusCode}: ${answer}`));
    })
      .on("error", reject)
      .end(body);
  });
}

const quantile = (values: number[], share: number) =>
  values.toSorted((a, b) => a - b)[Math.floor(values.length * share)] ?? 0;

const store = await createScratchStore();
const server = await spawnServer(store.env);
const upstream = await startUpstream(({ body }) =>
  body.includes("tool_choice") ? { calls: [{ tool: "search", args: { query: "parcel" } }] } : { text: SENTENCE },
);
try {
  const token = await runCli(["token", "create", "bench", "--role", "admin"], store.env);
  const admin = new Api(server.url, token.stdout.trim());
  await upstream.attach(admin);
  const { key } = await admin.addAgent("bench");
  let sent = 0;
  for (const [name, bodyOf] of Object.entries(CASES)) {
    const [direct, proxied]: [number[], number[]] = [[], []];
    for (let round = -WARM_UPS; round < SAMPLES; round++) {
      const body = JSON.stringify({ model: "test-model", ...bodyOf(++sent) });
      const directMs = await timeMs(`${upstream.url}/v1/chat/completions`, "none", body);
      const proxiedMs = await timeMs(`${server.url}/proxy/openai/v1/chat/completions`, key, body);
      upstream.received.length = 0;
      if (round < 0) continue;
      direct.push(directMs);
      proxied.push(proxiedMs);
    }
    const added = (share: number) => quantile(proxied, share) - quantile(direct, share);
    const verdict = added(0.5) < TARGET_MS ? "ok" : `over the target of ${TARGET_MS} ms`;
    console.log(
      `${name.padEnd(38)} adds ${added(0.5).toFixed(2)} ms at the median, ${added(0.95).toFixed(2)} ms at p95: ${verdict}`,
    );
    if (verdict !== "ok") process.exitCode = 1;
  }
} finally {
  connections.destroy();
  upstream.close();
  await server.stop();
  await store.remove();
}
