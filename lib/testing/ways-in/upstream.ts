import { once } from "node:events";
import { createServer, type IncomingHttpHeaders, type ServerResponse } from "node:http";
import type { AddressInfo } from "node:net";
import { text as textOf } from "node:stream/consumers";
import { type Turn, WIRES } from "./wire";

export const PROVIDER_KEY = "provider-key-for-tests";

/** A function answers as it likes. `after` keeps back the end of a stream, or all of a whole answer. */
export type Scripted = (Turn & { after?: Promise<unknown> }) | ((response: ServerResponse) => void);

export interface Received {
  url: string;
  headers: IncomingHttpHeaders;
  body: string;
  aborted: boolean;
}

/** Text is taken as the frame's data. */
export const frameOf = (data: object | string): string =>
  typeof data === "string"
    ? `data: ${data}\n\n`
    : `${"type" in data ? `event: ${data.type}\n` : ""}data: ${JSON.stringify(data)}\n\n`;

export const wholeOf =
  (body: object | string, status = 200) =>
  (response: ServerResponse) =>
    void response
      .writeHead(status, { "content-type": "application/json" })
      .end(typeof body === "string" ? body : JSON.stringify(body));

/** Azure's paths lead to OpenAI's protocols, and Gemini's name the model. */
const wireOf = (url: string): string =>
  url
    .replace(/\?.*/, "")
    .replace(/^\/openai(?:\/v1|\/deployments\/[^/]+)?/, "/v1")
    .replace(/.*:(?:streamG|g)enerateContent$/, ":generateContent");

/** A provider on a loopback port. It plays its `script` in order, and after that whatever `otherwise` gives. */
export async function startUpstream(otherwise = (_request: Received): Scripted => ({ text: "That is all." })) {
  const script: Scripted[] = [];
  const received: Received[] = [];
  let callCount = 0;
  const server = createServer(async (request, response) => {
    const { url = "", headers } = request;
    const seen = { url, headers, body: await textOf(request), aborted: false };
    received.push(seen);
    response.on("close", () => Object.assign(seen, { aborted: !response.writableEnded }));
    const turn = script.shift() ?? otherwise(seen);
    if (typeof turn === "function") return turn(response);
    const wire = WIRES[wireOf(url)];
    if (!wire) return response.writeHead(404).end();
    const calls = (turn.calls ?? []).map((call) => ({ id: `call_${++callCount}`, ...call }));
    const asked = JSON.parse(seen.body) as { stream?: boolean; stream_options?: { include_usage?: boolean } };
    // A graph takes two replies with one id for one message.
    const ownId = crypto.randomUUID();
    const isGraph = headers["user-agent"]?.includes("langchain");
    const named = (json: string) => (isGraph ? json.replaceAll(/(?<="id":"(?:resp|chat))"/g, `_${ownId}"`) : json);
    if (!asked.stream && !url.includes("alt=sse")) {
      await turn.after;
      const whole = JSON.stringify(wire.whole(turn.text ?? "", calls, turn));
      return response.writeHead(200, { "content-type": "application/json" }).end(named(whole));
    }
    const [opening, rest] = wire.stream(turn.text ?? "", calls, asked.stream_options?.include_usage === true, turn);
    response.writeHead(200, { "content-type": "text/event-stream" }).write(named(opening.map(frameOf).join("")));
    await turn.after;
    response.end(named(rest.map(frameOf).join("")));
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  const url = `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
  return {
    url,
    script,
    received,
    /** Makes it a server's upstream for every protocol. */
    async attach(admin: { ok(method: string, path: string, body: object): Promise<unknown> }) {
      await admin.ok("PUT", "/v1/upstreams/openai", { baseUrl: `${url}/v1`, key: PROVIDER_KEY });
      for (const name of ["anthropic", "azure", "gemini"])
        await admin.ok("PUT", `/v1/upstreams/${name}`, { baseUrl: url, key: PROVIDER_KEY });
    },
    close() {
      server.close().closeAllConnections();
    },
  };
}
