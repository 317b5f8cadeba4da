import { once } from "node:events";
import { createServer, type IncomingHttpHeaders, type OutgoingHttpHeaders } from "node:http";
import type { AddressInfo } from "node:net";
import { buffer } from "node:stream/consumers";
import { readJsonOr } from "@/lib/base/json";

interface Received {
  path: string;
  headers: IncomingHttpHeaders;
  bytes: Buffer;
  text: string;
  /** Empty unless it is one JSON object. */
  body: Record<string, unknown>;
}

type Answer = { status: number; headers?: OutgoingHttpHeaders; body?: Uint8Array } | "hang";

/** Stands in for Slack, PagerDuty or a webhook's receiver, on loopback. Set `answer` to make it fail. */
export async function startReceiver() {
  const server = createServer(async (request, response) => {
    const bytes = await buffer(request).catch(() => undefined);
    if (!bytes) return;
    const text = bytes.toString();
    const body = readJsonOr(text, {}) as Received["body"];
    const received = { path: request.url ?? "", headers: request.headers, bytes, text, body };
    const answer = receiver.answer(received);
    receiver.requests.push(received);
    if (answer !== "hang") response.writeHead(answer.status, answer.headers).end(answer.body);
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  const receiver = {
    url: `http://127.0.0.1:${(server.address() as AddressInfo).port}`,
    requests: [] as Received[],
    answer: (_request: Received): Answer => ({ status: 200 }),
    bodiesAt: (path: string) => receiver.requests.filter((request) => request.path === path).map(({ body }) => body),
    close() {
      server.close().closeAllConnections();
    },
  };
  return receiver;
}
