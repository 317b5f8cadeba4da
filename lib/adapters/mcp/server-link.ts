import {
  type JSONRPCMessage,
  type JSONRPCRequest,
  type RequestId,
  SdkHttpError,
  type Transport,
} from "@modelcontextprotocol/client";
import { codeOf, messageOf } from "@/lib/base/problem";
import { isEnveloped } from "./envelope";
import { ServerProcess } from "./server-process";

const MAX_OPEN_REQUESTS = 1000;
const CONNECTION_CLOSED = -32000;

export type Reply = { result: Record<string, unknown> } | { error: { code: number; message: string; data?: unknown } };

export interface ServerHandlers {
  /** The server's own requests and notifications. */
  message(message: JSONRPCMessage): void;
  /** It ended without being asked to. */
  gone(): void;
}

const failure = (message: string): Reply => ({ error: { code: CONNECTION_CLOSED, message } });

const wasTurnedAway = (error: unknown): boolean =>
  error instanceof SdkHttpError
    ? Math.floor(error.status / 100) === 4
    : error instanceof Error && codeOf(error.cause) === "ECONNREFUSED";

interface Asking {
  /** Asked last before sending. */
  isWanted?(): boolean;
  headers?: Record<string, string>;
}

/** The connection to the real server. After `end`, the next message starts it again and repeats the handshake. */
export class ServerLink {
  readonly #waiting = new Map<RequestId, (reply: Reply) => void>();
  /** Of requests that have an HTTP exchange of their own and no session. */
  readonly #exchanges = new Map<RequestId, AbortController>();
  readonly #cutOff = new WeakSet<Reply>();
  #transport: Promise<Transport> | undefined;
  #ending: Promise<void> | undefined;
  #handshake: JSONRPCRequest | undefined;
  #isProcess = false;

  constructor(
    private readonly open: () => Transport,
    private readonly handlers: ServerHandlers,
  ) {}

  async start(): Promise<void> {
    await this.#connected();
  }

  async send(message: JSONRPCMessage): Promise<void> {
    await (await this.#connected()).send(message);
  }

  /** With no session, a request is cancelled by closing its exchange, after which no reply can come. */
  async cancel(id: RequestId, notification: JSONRPCMessage): Promise<void> {
    const exchange = this.#exchanges.get(id);
    if (!exchange) return this.send(notification);
    this.forget(id, "The request was cancelled.", { cutOff: true });
    exchange.abort();
  }

  /** Resolves with the server's reply, or with an error once none can come. */
  async ask(request: JSONRPCRequest, { isWanted = () => true, headers }: Asking = {}): Promise<Reply> {
    try {
      const transport = await this.#connected();
      if (!isWanted()) throw new Error("it was cancelled while the server was starting");
      if (request.method === "initialize") this.#handshake = request;
      return await this.#ask(transport, request, headers);
    } catch (error) {
      return failure(`The MCP server did not take the request: ${messageOf(error)}`);
    }
  }

  /** A process that has exited runs nothing. A connection that was lost says nothing about the work behind it. */
  provesEnd(reply: Reply): boolean {
    return this.#isProcess || "result" in reply || reply.error.code !== CONNECTION_CLOSED;
  }

  /** The connection failed or closed under a request that the server may have taken, and may still be working on. */
  wasCutOff(reply: Reply): boolean {
    return !this.#isProcess && this.#cutOff.has(reply);
  }

  /** Stops waiting for a reply. */
  forget(id: RequestId, why: string, { cutOff = false } = {}): void {
    const reply = failure(why);
    if (cutOff) this.#cutOff.add(reply);
    this.#settle(id, reply);
  }

  end(): Promise<void> {
    const ending = this.#transport;
    this.#transport = undefined;
    if (ending) this.#ending = ending.then((transport) => transport.close()).catch(() => {});
    return this.#ending ?? Promise.resolve();
  }

  async #ask(transport: Transport, request: JSONRPCRequest, headers?: Asking["headers"]): Promise<Reply> {
    if (this.#waiting.has(request.id)) throw new Error("its id is in use");
    if (this.#waiting.size >= MAX_OPEN_REQUESTS) throw new Error(`${MAX_OPEN_REQUESTS} requests are already open`);
    const replied = new Promise<Reply>((resolve) => this.#waiting.set(request.id, resolve));
    const exchange = transport.hasPerRequestStream && isEnveloped(request) ? new AbortController() : undefined;
    if (exchange) this.#exchanges.set(request.id, exchange);
    const fail = (why: string, cutOff: boolean) =>
      this.#exchanges.get(request.id) === exchange &&
      this.forget(request.id, `The MCP server failed: ${why}`, { cutOff });
    const onRequestStreamEnd = () => fail("it closed the stream without a reply", true);
    transport
      .send(request, exchange && { headers, requestSignal: exchange.signal, onRequestStreamEnd })
      .catch((error) => fail(messageOf(error), !wasTurnedAway(error)));
    const reply = await replied;
    const version = request.method === "initialize" && "result" in reply && reply.result.protocolVersion;
    if (typeof version === "string") transport.setProtocolVersion?.(version);
    return reply;
  }

  #settle(id: RequestId, reply: Reply): void {
    this.#waiting.get(id)?.(reply);
    this.#waiting.delete(id);
    this.#exchanges.delete(id);
  }

  #connected(): Promise<Transport> {
    this.#transport ??= this.#connect();
    return this.#transport;
  }

  async #connect(): Promise<Transport> {
    await this.#ending;
    const [transport, connecting] = [this.open(), this.#transport];
    this.#isProcess = transport instanceof ServerProcess;
    transport.onmessage = (message) => {
      if ("method" in message) this.handlers.message(message);
      // A reply that nobody waits for is dropped, since it could be a result that no check has seen.
      else if (message.id !== undefined) this.#settle(message.id, message);
    };
    transport.onclose = () => {
      for (const id of [...this.#waiting.keys()]) this.forget(id, "The MCP server has ended.", { cutOff: true });
      if (this.#transport === connecting) this.handlers.gone();
    };
    await transport.start();
    if (this.#handshake) {
      await this.#ask(transport, { ...this.#handshake, id: "checksix-handshake" });
      await transport.send({ jsonrpc: "2.0", method: "notifications/initialized" });
    }
    return transport;
  }
}
