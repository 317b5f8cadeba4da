import { Refusal } from "@/lib/adapters/refusal";
import { codeOf, isProblem } from "@/lib/base/problem";
import { SECOND_MS } from "@/lib/base/time";
import { bodyOf, replyHeaders } from "@/lib/features/fleet/upstreams/call-upstream";
import { Withheld } from "@/lib/formats/providers/protocol";
import { stoppageOfRun } from "@/lib/pipeline/run-stoppage";
import { Exchange } from "./exchange";
import { Flight, type ProxyCall } from "./flight";
import type { Provider } from "./providers";
import readPassing from "./read-passing.worker";
import { type Answer, NOTHING_READ, type ReadReply } from "./read-reply";
import type { Endpoint } from "./read-request.worker";
import readWhole from "./read-whole.worker";
import { type Failure, recordFailure } from "./record-failure";
import { StreamRelay } from "./relay-stream";

const PING_MS = 10 * SECOND_MS;

/** For requests in which no model speaks, such as counting tokens. They leave no step, and still obey a halt. */
export async function passThrough(provider: Provider, call: ProxyCall, modelInPath?: string): Promise<void> {
  const flight = await Flight.open(provider, call);
  try {
    flight.begin(flight.client.run);
    const stoppage = await stoppageOfRun(call.core, call.caller, flight.client.run);
    if (stoppage) throw new Refusal(stoppage);
    const { masked, model } = await flight.run(readPassing, flight.body);
    flight.chooseUpstream(modelInPath ?? model);
    const reply = await flight.send({ masked });
    flight.answer(reply, await flight.readMasked(reply));
  } catch (error) {
    throw flight.causeOf(error);
  } finally {
    flight.end();
  }
}

export async function proxyModel(provider: Provider, endpoint: Endpoint, call: ProxyCall): Promise<void> {
  const flight = await Flight.open(provider, call);
  const exchange = await Exchange.open(flight, endpoint.protocol === "embeddings" ? "embeddings" : "reply", endpoint);
  const [{ response }, { upstream, signal }, { question }] = [call, flight, exchange];
  /** What the provider may charge for. */
  let owed: ReadReply | undefined;
  let stream: StreamRelay | undefined;
  let pinging: NodeJS.Timeout | undefined;
  let run = "";
  const note = (failure: Failure) => recordFailure(flight, run, failure);

  /** Resolves with what the client may have. */
  async function settle({ reply, body, failed, withheld }: Answer): Promise<Uint8Array> {
    owed = reply;
    if (withheld) throw new Withheld(withheld.code, withheld.message);
    if (failed) await Promise.all([exchange.giveUp(undefined, reply), note({ code: "upstream_error", told: body })]);
    else await exchange.release(reply);
    return body;
  }

  try {
    run = await exchange.admit();
    if (/^[ -~]*$/.test(run)) response.setHeader("x-checksix-run", run);
    else response.setHeader("x-checksix-run*", encodeURIComponent(run));
    const bodies = await exchange.bodies();
    signal.throwIfAborted();
    const reply = await flight.send(bodies).catch((error) => {
      // A provider charges for a request that nobody waits for any more, and not for one that never reached it.
      if (signal.aborted || codeOf(error) === "upstream_silent") owed = NOTHING_READ;
      throw error;
    });
    if ((reply.statusCode ?? 0) >= 300) {
      const complaint = await flight.readMasked(reply);
      await Promise.all([
        exchange.refused(reply.statusCode),
        note({ code: "upstream_refused", status: reply.statusCode, told: complaint }),
      ]);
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
    if (isProblem(error) && error.layer === "provider") await note({ code: error.code, told: error.message });
    if (!response.headersSent || !isProblem(error)) throw error;
    response.end(provider.errorFrame(error));
  } finally {
    clearInterval(pinging);
    flight.end();
  }
}
