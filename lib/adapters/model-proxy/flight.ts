import type { IncomingMessage, ServerResponse } from "node:http";
import { Refusal } from "@/lib/adapters/refusal";
import { parse } from "@/lib/base/parse";
import { sizeOf } from "@/lib/base/pool/packed";
import type { Task } from "@/lib/base/pool/task";
import { Problem } from "@/lib/base/problem";
import { cutOnClose } from "@/lib/base/wire/cut-on-close";
import type { Core, Service } from "@/lib/features/core";
import type { AgentCaller } from "@/lib/features/fleet/people/caller";
import {
  bodyOf,
  callUpstream,
  MAX_PROXY_BODY_BYTES,
  replyHeaders,
  type UpstreamReply,
} from "@/lib/features/fleet/upstreams/call-upstream";
import { UpstreamChoice } from "@/lib/features/fleet/upstreams/choice";
import type { Upstream } from "@/lib/features/fleet/upstreams/upstreams";
import { beginWork, beginWorkBeside, type SignalledHalt, type Work } from "@/lib/features/kill-switch/work-in-core";
import { type Client, clientSchema } from "./conversation/client";
import type { SdkBeside } from "./conversation/sdk-beside";
import maskAnswer from "./mask-answer.worker";
import type { Provider } from "./providers";

const MAX_FLIGHTS = 2048;
const WEIGHT_OF_READING = 0.5;

export interface ProxyCall {
  core: Core;
  caller: AgentCaller;
  readBytes(maxBytes: number): Promise<Buffer>;
  request: IncomingMessage;
  response: ServerResponse;
}

const unavailable = (code: string, message: string) => new Problem(503, code, message, { retryAfterSeconds: 1 });

export const openFlights: Service<Set<AbortController>> = {
  create(core) {
    const flights = new Set<AbortController>();
    core.stopping.addEventListener("abort", () => {
      for (const cut of flights) cut.abort(unavailable("shutting_down", "Checksix is shutting down."));
    });
    return flights;
  },
};

/** A request that the core carries for an agent. A halt cuts it, and is acknowledged once it has ended. */
export class Flight {
  private readonly cut: AbortController;
  #work: Pick<Work, "end"> | undefined;
  #upstream: Upstream | undefined;

  /** Whoever opens one ends it. */
  static async open(provider: Provider, call: ProxyCall): Promise<Flight> {
    const client = parse(clientSchema, call.request.headers);
    const choice = await UpstreamChoice.of(call.core, provider.name, call.caller.name);
    return new Flight(call, provider, client, choice, await call.readBytes(MAX_PROXY_BODY_BYTES));
  }

  private constructor(
    readonly call: ProxyCall,
    private readonly provider: Provider,
    readonly client: Client,
    readonly choice: UpstreamChoice,
    readonly body: Buffer,
  ) {
    this.cut = cutOnClose(call.response);
  }

  get signal(): AbortSignal {
    return this.cut.signal;
  }

  get upstream(): Upstream {
    return this.#upstream ?? this.chooseUpstream(undefined);
  }

  chooseUpstream(model: string | undefined): Upstream {
    this.#upstream = this.choice.forModel(model);
    return this.#upstream;
  }

  /** Call it once the run is known. Returns the instance that the request's steps name. */
  begin(run: string | undefined, sdk?: SdkBeside): string | undefined {
    const flights = this.call.core.service(openFlights);
    if (flights.size >= MAX_FLIGHTS) throw unavailable("overloaded", `${MAX_FLIGHTS} requests are already in flight.`);
    flights.add(this.cut);
    const { core, caller } = this.call;
    const work = sdk
      ? { ...beginWorkBeside(core, caller, run), instance: sdk.instance }
      : beginWork(core, caller, { label: this.client.label, run });
    const { signal, instance } = work;
    this.#work = work;
    const obey = () => {
      const { reason, drill } = signal.reason as SignalledHalt;
      const message = `${drill ? "A drill of the kill switch" : "The kill switch"} is in force: ${reason}`;
      this.cut.abort(new Refusal({ outcome: "halt", reason: "kill_switch", message }));
    };
    if (signal.aborted) obey();
    else signal.addEventListener("abort", obey);
    return instance;
  }

  run<Input, Output>(task: Task<Input, Output>, input: Input): Promise<Output> {
    const { core, caller } = this.call;
    return core.pool.run(task, input, { lane: caller.name, bytes: sizeOf(input), weight: WEIGHT_OF_READING });
  }

  /** `masked` takes the place of the client's body, and `rewritten` is tried before either. */
  send({ masked = this.body, rewritten }: { masked?: Uint8Array; rewritten?: Uint8Array }): Promise<UpstreamReply> {
    const { provider, upstream, signal } = this;
    const { request } = this.call;
    const path = (request.url ?? "").slice(provider.prefix.length);
    return callUpstream({ upstream, request, path, body: masked, signal }, rewritten);
  }

  async readMasked(reply: UpstreamReply): Promise<Uint8Array> {
    return this.run(maskAnswer, { body: await bodyOf(reply), providerKey: this.upstream.key });
  }

  /** Gives the client the reply's status and headers, with this body. */
  answer(reply: UpstreamReply, body: Uint8Array): void {
    const headers = { ...replyHeaders(reply, this.upstream), "content-length": body.length };
    this.call.response.writeHead(reply.statusCode ?? 502, headers).end(body);
  }

  /** Whatever was cut throws an error of its own. The cut is the real cause. */
  causeOf(error: unknown): unknown {
    return this.signal.aborted ? this.signal.reason : error;
  }

  end(): void {
    this.call.core.service(openFlights).delete(this.cut);
    this.#work?.end();
  }
}
