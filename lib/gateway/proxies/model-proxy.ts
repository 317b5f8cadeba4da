import type { ServerResponse } from "node:http";
import { z } from "zod";
import { agentNamed, rosterView } from "@/lib/agents/roster";
import { parse } from "@/lib/common/parse";
import { isProblem } from "@/lib/common/problem";
import { Exchange } from "@/lib/proxies/exchange";
import { Flight } from "@/lib/proxies/flight";
import { type Protocol, type Reply, type StreamReader, Withheld } from "@/lib/proxies/protocols/protocol";
import { Refusal } from "@/lib/proxies/refusal";
import { stoppageOfRun } from "@/lib/proxies/run-stoppage";
import { type Upstream, upstreamFor } from "@/lib/proxies/upstreams";
import { mayStopText } from "@/lib/rules/checks/may-stop-text";
import { nameField } from "@/lib/rules/fields";
import type { Json } from "@/lib/rules/json";
import { parseJson, readBody } from "../body";
import { cutOnClose } from "../cut-on-close";
import type { Call } from "../route";
import {
  callUpstream,
  MAX_PROXY_BODY_BYTES,
  readWhole,
  replyHeaders,
  type UpstreamReply,
  withoutChecksixKeys,
  withoutProviderKey,
} from "./call-upstream";
import { errorFrame, type Provider } from "./providers";
import { PING_MS, parseUpstreamJson, relayStream } from "./relay-stream";

/** Clients that do not name themselves stand on receipts as one instance. */
const DEFAULT_INSTANCE = "model-proxy";
/** The name of the core is added to it. */
const MAX_LABEL_LENGTH = 180;

const placeSchema = z
  .object({
    "x-checksix-run": nameField.optional(),
    "x-checksix-instance": nameField.max(MAX_LABEL_LENGTH).default(DEFAULT_INSTANCE),
    "x-checksix-parent-run": nameField.optional(),
    "x-checksix-parent-token": nameField.optional(),
  })
  .transform((headers) => ({
    run: headers["x-checksix-run"],
    label: headers["x-checksix-instance"],
    parentRun: headers["x-checksix-parent-run"],
    parentToken: headers["x-checksix-parent-token"],
  }));

/** Arguments that are not JSON stay text, for the tool's schema to judge. */
function readArgs(args: Json): Json {
  if (typeof args !== "string") return args;
  try {
    return args === "" ? {} : (parseJson(Buffer.from(args)) as Json);
  } catch {
    return args;
  }
}

/** A stream can split the provider's key between frames, where masking each frame misses it. */
function streamedReply(reader: StreamReader, upstream: Upstream): Reply {
  const { text, calls, ...rest } = reader.reply();
  const mask = (words: string) => withoutProviderKey(words, upstream);
  const masked = calls.map((call) => (typeof call.args === "string" ? { ...call, args: mask(call.args) } : call));
  return { ...rest, text: mask(text), calls: masked };
}

function sendWhole(response: ServerResponse, reply: UpstreamReply, upstream: Upstream, text: string): void {
  const headers = { ...replyHeaders(reply, upstream), "content-length": Buffer.byteLength(text) };
  response.writeHead(reply.statusCode ?? 502, headers).end(text);
}

/** For requests in which no model speaks, such as counting tokens. They leave no step, and still obey a halt. */
export async function passThrough(provider: Provider, call: Call<"agent">): Promise<void> {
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

export async function proxyModel(provider: Provider, protocol: Protocol, call: Call<"agent">): Promise<void> {
  const { core, caller, request, response } = call;
  const { label, ...place } = parse(placeSchema, request.headers);
  const upstream = await upstreamFor(core, provider.name);
  const bytes = await readBody(request, MAX_PROXY_BODY_BYTES);
  const text = bytes.toString();
  const masked = withoutProviderKey(text, upstream);
  const asked = protocol.readRequest(parseJson(masked === text ? bytes : Buffer.from(masked)));
  const body = withoutChecksixKeys(asked.rewrite?.(text) ?? text);
  const plainBody = asked.rewrite && withoutChecksixKeys(text);
  const flight = new Flight(core, caller, label, cutOnClose(response));
  const { signal } = flight;
  const exchange = new Exchange(core, flight, { request: asked, place, provider: upstream.provider, readArgs });
  let reader: StreamReader | undefined;
  let pinging: NodeJS.Timeout | undefined;

  try {
    response.setHeader("x-checksix-run", await exchange.admit());
    const reply = await callUpstream({ provider, upstream, request, body, plainBody, signal });
    const succeeded = (reply.statusCode ?? 0) < 300;
    if (!succeeded || !reply.headers["content-type"]?.toLowerCase().includes("text/event-stream")) {
      const whole = await readWhole(reply, upstream);
      if (succeeded) await exchange.release(protocol.readReply(parseUpstreamJson(whole), asked));
      else await exchange.giveUp();
      return sendWhole(response, reply, upstream, whole);
    }
    const holdText = mayStopText(agentNamed(await core.writer.view(rosterView), caller.name).policy);
    response.writeHead(200, { ...replyHeaders(reply, upstream), "x-accel-buffering": "no" }).flushHeaders();
    pinging = setInterval(() => response.write(provider.ping), PING_MS);
    reader = asked.readStream();
    const rest = await relayStream({ from: reply, to: response, upstream, reader, holdText, signal });
    if (rest.failed) await exchange.giveUp(undefined, streamedReply(reader, upstream));
    else await exchange.release(streamedReply(reader, upstream));
    response.end(rest.frames);
  } catch (thrown) {
    const error = flight.causeOf(thrown);
    const unread = thrown instanceof Withheld ? thrown.reply : undefined;
    const recording = exchange.giveUp(error, reader ? streamedReply(reader, upstream) : unread);
    // A halt does not wait for the record of what it cut. Other clients may retry, and must find their run.
    if (!(error instanceof Refusal && error.outcome === "halt")) await recording;
    if (!response.headersSent || !isProblem(error)) throw error;
    response.end(errorFrame(provider, error));
  } finally {
    clearInterval(pinging);
    flight.end();
  }
}
