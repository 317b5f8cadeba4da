// From 2026-07-28 on, each HTTP request stands alone. To the relay they are all one client, so that a later request can
// take up a hold or bring a tool its input. Their ids may collide, so each gets a new one on its way in.
import {
  type InboundModernRoute,
  type JSONRPCMessage,
  type JSONRPCRequest,
  PerRequestHTTPServerTransport,
  type RequestId,
  SUBSCRIPTION_ID_META_KEY,
  type Transport,
} from "@modelcontextprotocol/server";
import { newId } from "@/lib/base/ids";

interface Exchange {
  request: JSONRPCRequest;
  http: PerRequestHTTPServerTransport;
}

const SERVER_ENDED = { code: -32000, message: "The MCP server has ended." };

/** Gives a result or a notification of a subscription the id that its client knows. */
function withSubscription<Fields extends { _meta?: object }>(fields: Fields, id: RequestId): Fields {
  const { _meta } = fields;
  return _meta && SUBSCRIPTION_ID_META_KEY in _meta
    ? { ...fields, _meta: { ..._meta, [SUBSCRIPTION_ID_META_KEY]: id } }
    : fields;
}

export class SessionlessClients implements Transport {
  onmessage?: Transport["onmessage"];
  onclose?: Transport["onclose"];
  readonly #open = new Map<unknown, Exchange>();
  #isClosed = false;

  constructor(private readonly onEnd: () => void) {}

  async start(): Promise<void> {}

  /** A client cancels by hanging up. */
  async serve(route: InboundModernRoute, hungUp: AbortSignal): Promise<Response> {
    // What a notification names could be any client's.
    if (route.messageKind !== "request") return new Response(null, { status: 202 });
    const [id, request] = [newId("request"), route.message];
    const http = new PerRequestHTTPServerTransport({ classification: route.classification });
    const { params } = request;
    const _meta = { ...params?._meta, ...(params?._meta?.progressToken !== undefined && { progressToken: id }) };
    http.onmessage = () => {
      this.#open.set(id, { request, http });
      this.onmessage?.({ ...request, id, params: { ...params, _meta } });
    };
    http.onclose = () => {
      if (this.#open.delete(id))
        this.onmessage?.({ jsonrpc: "2.0", method: "notifications/cancelled", params: { requestId: id } });
    };
    await http.start();
    return http.handleMessage(request, { request: new Request("http://127.0.0.1/mcp", { signal: hungUp }) });
  }

  async send(message: JSONRPCMessage): Promise<void> {
    if ("method" in message) return this.#notify(message);
    const exchange = this.#open.get(message.id);
    if (!exchange) return;
    this.#open.delete(message.id);
    const { id, method } = exchange.request;
    await exchange.http.send(
      "result" in message ? { ...message, id, result: withSubscription(message.result, id) } : { ...message, id },
    );
    // The server is an older one. Its client now opens a session, which starts the server again.
    if (method === "server/discover" && "error" in message && this.#open.size === 0) await this.close();
  }

  async close(): Promise<void> {
    if (this.#isClosed) return;
    this.#isClosed = true;
    this.onEnd();
    for (const id of [...this.#open.keys()]) await this.send({ jsonrpc: "2.0", id: id as string, error: SERVER_ENDED });
    this.onclose?.();
  }

  /** One that names no request, such as a line of a log, can only be placed while a single request is at work. */
  async #notify(message: Extract<JSONRPCMessage, { method: string }>): Promise<void> {
    const { params = {} } = message;
    const named = params._meta?.[SUBSCRIPTION_ID_META_KEY] ?? params.progressToken ?? params.requestId;
    const working = [...this.#open.values()].filter(({ request }) => request.method !== "subscriptions/listen");
    const exchange = named === undefined && working.length === 1 ? working[0] : this.#open.get(named);
    if (!exchange || "id" in message) return;
    const { id, params: asked } = exchange.request;
    const own = {
      ...withSubscription(params, id),
      ...("progressToken" in params && { progressToken: asked?._meta?.progressToken }),
      ...("requestId" in params && { requestId: id }),
    };
    await exchange.http.send({ ...message, params: own }, { relatedRequestId: id });
  }
}
