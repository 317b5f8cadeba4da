import { isFinal, type RequestError } from "./errors.js";
import { readEvents } from "./events.js";
import type { Labels } from "./labels.js";
import { pause, retryDelayMs, type Transport } from "./transport.js";

/** A stream that misses two heartbeats is taken to be half-open, and is opened again. */
const STREAM_SILENCE_MS = 5000;
const AFTER_REFUSAL_MS = 5000;

export interface SignalledHalt {
  id: string;
  /** Absent until the store has recorded it. */
  seq?: number;
  reason: string;
  drill: boolean;
  /** Present when it covers only these runs. */
  runs?: string[];
}

export interface SignalState {
  seq: number;
  halts: SignalledHalt[];
  mode: "enforce" | "watch";
  leaseMs: number;
  /** How long a step may wait for a model, where the policy has a rule in plain words. */
  askMs?: number;
  /** From a server that cannot read its store. Its halts are real, but there may be more. */
  stale?: boolean;
}

export interface SignalHandlers {
  state(state: SignalState): void;
  heartbeat(seq: number): void;
  probe(id: string): void;
  /** The server will not have this instance, for example because its key was revoked. */
  refused(error: RequestError): void;
}

/** Whom a listener answers to, and under what name: the server, or the `checksix run` around this process. */
export interface Line {
  transport: Transport;
  name: string;
  labels: Labels;
}

/** Holds the signal stream open until `closed` fires. It never keeps the process alive. */
export async function listen(
  { transport, name, labels }: Line,
  handlers: SignalHandlers,
  closed: AbortSignal,
): Promise<void> {
  const url = `${transport.url}/v1/signal?${new URLSearchParams({ instance: name, labels: JSON.stringify(labels) })}`;
  for (let attempt = 0; !closed.aborted; attempt++) {
    const connection = new AbortController();
    const drop = () => connection.abort();
    const silence = setTimeout(drop, STREAM_SILENCE_MS).unref();
    closed.addEventListener("abort", drop);
    let extraDelayMs = 0;
    try {
      for await (const { event, data } of readEvents(url, transport.headers, connection.signal)) {
        silence.refresh();
        attempt = 0;
        if (event === "state") handlers.state(JSON.parse(data));
        else if (event === "heartbeat") handlers.heartbeat(JSON.parse(data).seq);
        else if (event === "probe") handlers.probe(JSON.parse(data).id);
      }
    } catch (error) {
      // Any other status may come from a proxy whose server is restarting. The lease covers those.
      if (isFinal(error) && error.code !== "unexpected_answer") {
        handlers.refused(error);
        extraDelayMs = AFTER_REFUSAL_MS;
      }
    }
    clearTimeout(silence);
    closed.removeEventListener("abort", drop);
    await pause(extraDelayMs + retryDelayMs(attempt), closed, { keepAlive: false });
  }
}
