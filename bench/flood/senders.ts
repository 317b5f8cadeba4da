// A process that floods the core: one sender for each kind of body, the model that they ask, and a viewer's export.
import { randomUUID } from "node:crypto";
import { once } from "node:events";
import { createServer, request } from "node:http";
import type { AddressInfo } from "node:net";
import { setTimeout as sleep } from "node:timers/promises";
import { KINDS, REPLIES } from "./bodies";

const MAX_LIFE_MS = 180_000;
/** So that a sender that is refused at once does not spin. */
const PAUSE_MS = 50;

export interface FloodOrder {
  port: number;
  /** An agent's key for each kind of body that is to be sent. */
  keys: Record<string, string>;
  viewerToken: string;
}

/** How many answers each kind got, by status. */
export type FloodReport = Record<string, Record<string, number>>;

const { port, keys, viewerToken }: FloodOrder = JSON.parse(process.argv[2] ?? "{}");
const report: FloodReport = {};

function send(path: string, key: string, parts: Buffer[]): Promise<string> {
  const length = parts.reduce((sum, part) => sum + part.length, 0);
  // In one session, the proxy would take a body that a halt cut for a retry, and refuse it.
  const headers = {
    authorization: `Bearer ${key}`,
    "content-length": length,
    "x-claude-code-session-id": randomUUID(),
  };
  return new Promise((resolve) => {
    const sending = request({ host: "127.0.0.1", port, path, method: length > 0 ? "POST" : "GET", headers }, (reply) =>
      reply.resume().on("close", () => resolve(String(reply.headers["x-checksix-hook"] ?? reply.statusCode))),
    );
    sending.on("error", () => resolve("cut"));
    for (const part of parts) sending.write(part);
    sending.end();
  });
}

async function repeat(name: string, attempt: () => Promise<string>): Promise<void> {
  const counts: Record<string, number> = {};
  report[name] = counts;
  for (; ; await sleep(PAUSE_MS)) {
    const status = await attempt();
    counts[status] = (counts[status] ?? 0) + 1;
  }
}

const replies = Object.entries(REPLIES).map(([name, build]) => {
  const [type, text] = build();
  return { name: `"${name}"`, type, bytes: Buffer.from(text) };
});
const model = createServer((asking, response) => {
  asking.once("data", (first: Buffer) => {
    const reply = replies.find(({ name }) => first.includes(name));
    asking.on("end", () => response.writeHead(200, { "content-type": reply?.type }).end(reply?.bytes));
  });
});
await once(model.listen(0, "127.0.0.1"), "listening");

const senders = Object.entries(KINDS).flatMap(([name, { path, head, rest }]) => {
  const key = keys[name];
  if (!key) return [];
  const tail = Buffer.from(`,${rest()}}`);
  return () =>
    repeat(name, () => send(path, key, [Buffer.from(JSON.stringify(head(randomUUID())).slice(0, -1)), tail]));
});

setTimeout(() => process.exit(1), MAX_LIFE_MS);
process.on("disconnect", () => process.exit());
process.send?.(`http://127.0.0.1:${(model.address() as AddressInfo).port}`);
await once(process, "message");
for (const start of senders) start();
repeat("export", () => send("/v1/ledger/export", viewerToken, []));
await once(process, "message");
process.send?.(report, () => process.exit());
