import { Refusal } from "@/lib/adapters/refusal";
import { codeOf, isProblem } from "@/lib/base/problem";
import { type Protocol, type Reply, type StreamReader, Withheld } from "@/lib/formats/providers/protocol";
import { stoppageOfRun } from "@/lib/pipeline/run-stoppage";
import { readWhole, replyHeaders } from "./call-upstream";
import type { Purpose } from "./conversation/conversation";
import { Exchange } from "./exchange";
import { Flight, type ProxyCall } from "./flight";
import { errorFrame, type Provider } from "./providers";
import { PING_MS, parseUpstreamJson, relayStream } from "./relay-stream";

/** For requests in which no model speaks, such as counting tokens. They leave no step, and still obey a halt. */
export async function passThrough(provider: Provider, call: ProxyCall): Promise<void> {
  const flight = await Flight.open(provider, call);
  try {
    flight.begin(flight.client.run);
    const stoppage = await stoppageOfRun(call.core, call.caller, flight.client.run);
    if (stoppage) throw new Refusal(stoppage);
    const reply = await flight.send();
    flight.answer(reply, await readWhole(reply, flight.upstream));
  } catch (error) {
    throw flight.causeOf(error);
  } finally {
    flight.end();
  }
}

export async function proxyModel(
  provider: Provider,
  protocol: Protocol,
  call: ProxyCall,
  purpose: Purpose = "reply",
): Promise<void> {
  const flight = await Flight.open(provider, call);
  const exchange = await Exchange.open(flight, purpose, protocol);
  const [{ response }, { upstream, signal }, { request }] = [call, flight, exchange.conversation];
  /** What the provider may charge for, as long as no reader knows better. */
  let owed: Reply | undefined;
  let reader: StreamReader | undefined;
  let pinging: NodeJS.Timeout | undefined;

  try {
    response.setHeader("x-checksix-run", await exchange.admit());
    signal.throwIfAborted();
    const nothingYet: Reply = { text: "", calls: [] };
    const reply = await flight.send(request.rewrite).catch((error) => {
      // A provider charges for a request that nobody waits for any more, and not for one that never reached it.
      if (signal.aborted || codeOf(error) === "upstream_silent") owed = nothingYet;
      throw error;
    });
    const succeeded = (reply.statusCode ?? 0) < 300;
    if (succeeded) owed = nothingYet;
    if (!succeeded || !reply.headers["content-type"]?.toLowerCase().includes("text/event-stream")) {
      const whole = await readWhole(reply, upstream);
      owed &&= { ...owed, writtenChars: whole.length };
      if (succeeded) await exchange.release(request.readReply(parseUpstreamJson(whole)));
      else await exchange.giveUp();
      return flight.answer(reply, whole);
    }
    reader = request.readStream();
    const holdText = await exchange.mayStopText();
    response.writeHead(200, { ...replyHeaders(reply, upstream), "x-accel-buffering": "no" }).flushHeaders();
    pinging = setInterval(() => response.write(provider.ping), PING_MS);
    const rest = await relayStream({ from: reply, to: response, upstream, reader, holdText, signal });
    if (rest.failed) await exchange.giveUp(undefined, reader.reply());
    else await exchange.release(reader.reply());
    response.end(rest.frames);
  } catch (thrown) {
    const unread = (thrown instanceof Withheld && thrown.reply) || owed;
    const error = await exchange.fail(thrown, reader?.reply() ?? unread);
    if (!response.headersSent || !isProblem(error)) throw error;
    response.end(errorFrame(provider, error));
  } finally {
    clearInterval(pinging);
    flight.end();
  }
}
