import { Refusal } from "@/lib/adapters/refusal";
import { codeOf, isProblem } from "@/lib/base/problem";
import { SECOND_MS } from "@/lib/base/time";
import { Withheld } from "@/lib/formats/providers/protocol";
import { stoppageOfRun } from "@/lib/pipeline/run-stoppage";
import { bodyOf, replyHeaders } from "./call-upstream";
import type { Purpose } from "./conversation/conversation";
import { Exchange } from "./exchange";
import { Flight, type ProxyCall } from "./flight";
import maskKeys from "./mask-keys.worker";
import { errorFrame, type Provider } from "./providers";
import { type Answer, NOTHING_READ, type ReadReply } from "./read-reply";
import type { Endpoint } from "./read-request.worker";
import readWhole from "./read-whole.worker";
import { StreamRelay } from "./relay-stream";

const PING_MS = 10 * SECOND_MS;

/** For requests in which no model speaks, such as counting tokens. They leave no step, and still obey a halt. */
export async function passThrough(provider: Provider, call: ProxyCall): Promise<void> {
  const flight = await Flight.open(provider, call);
  try {
    flight.begin(flight.client.run);
    const stoppage = await stoppageOfRun(call.core, call.caller, flight.client.run);
    if (stoppage) throw new Refusal(stoppage);
    const reply = await flight.send({ masked: await flight.run(maskKeys, { request: flight.body }) });
    flight.answer(reply, await flight.readMasked(reply));
  } catch (error) {
    throw flight.causeOf(error);
  } finally {
    flight.end();
  }
}

export async function proxyModel(
  provider: Provider,
  endpoint: Endpoint,
  call: ProxyCall,
  purpose: Purpose = "reply",
): Promise<void> {
  const flight = await Flight.open(provider, call);
  const exchange = await Exchange.open(flight, purpose, endpoint);
  const [{ response }, { upstream, signal }, { question }] = [call, flight, exchange];
  /** What the provider may charge for. */
  let owed: ReadReply | undefined;
  let stream: StreamRelay | undefined;
  let pinging: NodeJS.Timeout | undefined;

  /** Resolves with what the client may have. */
  async function settle({ reply, body, failed, withheld }: Answer): Promise<Uint8Array> {
    owed = reply;
    if (withheld) throw new Withheld(withheld.code, withheld.message);
    await (failed ? exchange.giveUp(undefined, reply) : exchange.release(reply));
    return body;
  }

  try {
    response.setHeader("x-checksix-run", await exchange.admit());
    signal.throwIfAborted();
    const reply = await flight.send(exchange.request).catch((error) => {
      // A provider charges for a request that nobody waits for any more, and not for one that never reached it.
      if (signal.aborted || codeOf(error) === "upstream_silent") owed = NOTHING_READ;
      throw error;
    });
    if ((reply.statusCode ?? 0) >= 300) {
      const complaint = await flight.readMasked(reply);
      await exchange.giveUp();
      return flight.answer(reply, complaint);
    }
    owed = NOTHING_READ;
    if (!reply.headers["content-type"]?.toLowerCase().includes("text/event-stream"))
      return flight.answer(reply, await settle(await flight.run(readWhole, { question, body: await bodyOf(reply) })));
    stream = new StreamRelay(flight, { question, holdText: await exchange.mayStopText() });
    response.writeHead(200, { ...replyHeaders(reply, upstream), "x-accel-buffering": "no" }).flushHeaders();
    pinging = setInterval(() => response.write(provider.ping), PING_MS);
    response.end(await settle(await stream.relay(reply)));
  } catch (thrown) {
    const soFar = stream?.end({ wasCut: true }).then(({ reply }) => reply);
    const error = await exchange.fail(thrown, soFar?.catch(() => owed) ?? owed);
    if (!response.headersSent || !isProblem(error)) throw error;
    response.end(errorFrame(provider, error));
  } finally {
    clearInterval(pinging);
    flight.end();
  }
}
