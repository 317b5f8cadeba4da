import type { IncomingMessage, ServerResponse } from "node:http";
import { setTimeout as sleep } from "node:timers/promises";
import { z } from "zod";
import { Refusal } from "@/lib/adapters/refusal";
import type { Json } from "@/lib/base/json";
import { parse } from "@/lib/base/parse";
import { codeOf, isProblem } from "@/lib/base/problem";
import { parseJson, readBody } from "@/lib/base/wire/body";
import { cutOnClose } from "@/lib/base/wire/cut-on-close";
import type { Core } from "@/lib/features/core";
import { agentNamed, rosterView } from "@/lib/features/fleet/agents/roster";
import type { AgentCaller } from "@/lib/features/fleet/people/caller";
import { type Upstream, upstreamFor } from "@/lib/features/fleet/upstreams/upstreams";
import {
  type ModelRequest,
  type Protocol,
  type Reply,
  type StreamReader,
  Withheld,
} from "@/lib/formats/providers/protocol";
import { stoppageOfRun } from "@/lib/pipeline/run-stoppage";
import { mayStopText } from "@/lib/rules/checks/may-stop-text";
import { nameField } from "@/lib/rules/fields";
import {
  callUpstream,
  MAX_PROXY_BODY_BYTES,
  readWhole,
  replyHeaders,
  type UpstreamReply,
  withoutChecksixKeys,
} from "./call-upstream";
import type { Asked } from "./conversation/conversation";
import { Exchange } from "./exchange";
import { Flight } from "./flight";
import { withoutProviderKey } from "./provider-key";
import { errorFrame, type Provider } from "./providers";
import { PING_MS, parseUpstreamJson, relayStream } from "./relay-stream";

/** Clients that do not name themselves stand on receipts as one instance. */
const DEFAULT_INSTANCE = "model-proxy";
/** The name of the core is added to it. */
const MAX_LABEL_LENGTH = 180;
/** A halt must end a stream even while the store cannot record what it cut. */
const MAX_WAIT_FOR_CUT_MS = 250;

export interface ProxyCall {
  core: Core;
  caller: AgentCaller;
  request: IncomingMessage;
  response: ServerResponse;
}

const placeSchema = z
  .object({
    "x-checksix-run": nameField.optional(),
    "x-checksix-instance": nameField.max(MAX_LABEL_LENGTH).default(DEFAULT_INSTANCE),
    "x-checksix-parent-run": nameField.optional(),
    "x-checksix-parent-token": nameField.optional(),
    "x-claude-code-session-id": z.string().optional(),
  })
  .transform((headers) => ({
    run: headers["x-checksix-run"],
    label: headers["x-checksix-instance"],
    session: headers["x-claude-code-session-id"] || undefined,
    parentRun: headers["x-checksix-parent-run"],
    parentToken: headers["x-checksix-parent-token"],
  }));

export function sendWhole(response: ServerResponse, reply: UpstreamReply, upstream: Upstream, text: string): void {
  const headers = { ...replyHeaders(reply, upstream), "content-length": Buffer.byteLength(text) };
  response.writeHead(reply.statusCode ?? 502, headers).end(text);
}

/** For requests in which no model speaks, such as counting tokens. They leave no step, and still obey a halt. */
export async function passThrough(provider: Provider, call: ProxyCall): Promise<void> {
  const { core, caller, request, response } = call;
  const { run, label } = parse(placeSchema, request.headers);
  const upstream = await upstreamFor(core, provider.name);
  const body = withoutChecksixKeys((await readBody(request, MAX_PROXY_BODY_BYTES)).toString());
  const flight = new Flight(core, caller, label, cutOnClose(response));
  try {
    flight.begin(run);
    const stoppage = await stoppageOfRun(core, caller, run);
    if (stoppage) throw new Refusal(stoppage);
    const reply = await callUpstream({ provider, upstream, request, body, signal: flight.signal });
    sendWhole(response, reply, upstream, await readWhole(reply, upstream));
  } catch (error) {
    throw flight.causeOf(error);
  } finally {
    flight.end();
  }
}

/** Reads a request, and prepares its exchange. Whoever calls it ends the flight. */
export async function openExchange(
  provider: Provider,
  { core, caller, request, response }: ProxyCall,
  purpose: Asked["purpose"],
  readRequest: (body: Json) => ModelRequest,
) {
  const { label, session, ...place } = parse(placeSchema, request.headers);
  const upstream = await upstreamFor(core, provider.name);
  const bytes = await readBody(request, MAX_PROXY_BODY_BYTES);
  const text = bytes.toString();
  const masked = withoutProviderKey(text, upstream);
  const hasNoBody = text === "" && purpose === "storage";
  const json = hasNoBody ? {} : (parseJson(masked === text ? bytes : Buffer.from(masked)) as Json);
  const asked = readRequest(json);
  const body = withoutChecksixKeys(asked.rewrite?.(text) ?? text);
  const plainBody = asked.rewrite && withoutChecksixKeys(text);
  const flight = new Flight(core, caller, label, cutOnClose(response));
  const exchange = new Exchange(core, flight, {
    request: asked,
    body: json,
    purpose,
    place,
    client: { session, instance: label },
    provider: upstream.provider,
  });
  const send = () => callUpstream({ provider, upstream, request, body, plainBody, signal: flight.signal });
  return { upstream, asked, flight, exchange, send };
}

/** Resolves with what to tell the client, once its retry would find its run. */
export async function abandon(exchange: Exchange, flight: Flight, thrown: unknown, partial?: Reply): Promise<unknown> {
  const error = flight.causeOf(thrown);
  const recording = exchange.giveUp(error, partial);
  const isCutByHalt = flight.signal.aborted && error instanceof Refusal;
  await (isCutByHalt ? Promise.race([recording, sleep(MAX_WAIT_FOR_CUT_MS, undefined, { ref: false })]) : recording);
  return error;
}

export async function proxyModel(
  provider: Provider,
  protocol: Protocol,
  call: ProxyCall,
  purpose: Asked["purpose"] = "reply",
): Promise<void> {
  const { core, caller, response } = call;
  const { upstream, asked, flight, exchange, send } = await openExchange(provider, call, purpose, protocol.readRequest);
  const { signal } = flight;
  /** What the provider may charge for, as long as no reader knows better. */
  let owed: Reply | undefined;
  let reader: StreamReader | undefined;
  let pinging: NodeJS.Timeout | undefined;

  try {
    response.setHeader("x-checksix-run", await exchange.admit());
    signal.throwIfAborted();
    const nothingYet: Reply = { text: "", calls: [] };
    const reply = await send().catch((error) => {
      // A provider charges for a request that nobody waits for any more, and not for one that never reached it.
      if (signal.aborted || codeOf(error) === "upstream_silent") owed = nothingYet;
      throw error;
    });
    const succeeded = (reply.statusCode ?? 0) < 300;
    if (succeeded) owed = nothingYet;
    if (!succeeded || !reply.headers["content-type"]?.toLowerCase().includes("text/event-stream")) {
      const whole = await readWhole(reply, upstream);
      owed &&= { ...owed, writtenChars: whole.length };
      if (succeeded) await exchange.release(protocol.readReply(parseUpstreamJson(whole), asked));
      else await exchange.giveUp();
      return sendWhole(response, reply, upstream, whole);
    }
    reader = asked.readStream();
    const holdText = mayStopText(agentNamed(await core.writer.view(rosterView), caller.name).policy);
    response.writeHead(200, { ...replyHeaders(reply, upstream), "x-accel-buffering": "no" }).flushHeaders();
    pinging = setInterval(() => response.write(provider.ping), PING_MS);
    const rest = await relayStream({ from: reply, to: response, upstream, reader, holdText, signal });
    if (rest.failed) await exchange.giveUp(undefined, reader.reply());
    else await exchange.release(reader.reply());
    response.end(rest.frames);
  } catch (thrown) {
    const unread = (thrown instanceof Withheld && thrown.reply) || owed;
    const error = await abandon(exchange, flight, thrown, reader?.reply() ?? unread);
    if (!response.headersSent || !isProblem(error)) throw error;
    response.end(errorFrame(provider, error));
  } finally {
    clearInterval(pinging);
    flight.end();
  }
}
