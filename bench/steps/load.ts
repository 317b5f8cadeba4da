// A load generator on bare sockets. It shares the machine with its target, so it has to cost very little.
import { once } from "node:events";
import { connect } from "node:net";
import { cpus } from "node:os";
import { setTimeout as sleep } from "node:timers/promises";
import { endlessSteps } from "./workload";

/** The system reports a connection as open before the server has accepted it. The clock starts after that. */
const ACCEPT_MS = 100;

export interface Target {
  name: string;
  port: number;
  path: string;
  key: string;
  /** Wraps a step as the target wants it. */
  bodyOf(step: object): object;
  /** What an answer holds when the step was allowed. */
  allowed: RegExp;
}

export async function openConnection({ port, path, key, allowed }: Target) {
  const socket = connect(port, "127.0.0.1").setNoDelay().setEncoding("latin1");
  await once(socket, "connect");
  const head = `POST ${path} HTTP/1.1\r\nHost: 127.0.0.1\r\nAuthorization: Bearer ${key}\r\nContent-Type: application/json\r\nContent-Length: `;
  let received = "";
  let waiting: { resolve(answer: string): void; reject(error: Error): void } | undefined;
  socket.on("error", (error) => waiting?.reject(error));
  socket.on("data", (text: string) => {
    received += text;
    const bodyAt = received.indexOf("\r\n\r\n") + 4;
    if (bodyAt < 4 || received.length < bodyAt + Number(/content-length: (\d+)/i.exec(received)?.[1])) return;
    if (received.startsWith("HTTP/1.1 200") && allowed.test(received)) waiting?.resolve(received);
    else waiting?.reject(new Error(`The step was not allowed: ${received}`));
    received = "";
  });
  return {
    post: (body: object) =>
      new Promise<string>((resolve, reject) => {
        waiting = { resolve, reject };
        const text = JSON.stringify(body);
        socket.write(`${head}${text.length}\r\n\r\n${text}`);
      }),
    close: () => socket.destroy(),
  };
}

export interface LoadOptions {
  connections: number;
  durationMs: number;
  /** Sends on a schedule, and counts each latency from when the step was due, so that a stall is not hidden. */
  perSecond?: number;
}

/** Of the whole machine, so that it counts a database's processes too, and this generator. */
const busyMs = (): number =>
  cpus().reduce((sum, { times }) => sum + times.user + times.nice + times.sys + times.irq, 0);

export async function runLoad(target: Target, { connections, durationMs, perSecond }: LoadOptions) {
  const opened = await Promise.all(Array.from({ length: connections }, () => openConnection(target)));
  await sleep(ACCEPT_MS);
  const latenciesMs: number[] = [];
  const [startedAt, busyBeforeMs] = [performance.now(), busyMs()];
  await Promise.all(
    opened.map(async (connection, lane) => {
      const steps = endlessSteps(crypto.randomUUID());
      for (let turn = lane; performance.now() - startedAt < durationMs; turn += connections) {
        const body = target.bodyOf(steps.next().value);
        const dueAt = perSecond ? startedAt + (1000 * turn) / perSecond : performance.now();
        const early = dueAt > performance.now();
        if (early) await sleep(dueAt - performance.now());
        const sentAt = early ? performance.now() : dueAt;
        await connection.post(body);
        latenciesMs.push(performance.now() - sentAt);
      }
      connection.close();
    }),
  );
  return {
    latenciesMs,
    perSecond: (1000 * latenciesMs.length) / (performance.now() - startedAt),
    processorUs: (1000 * (busyMs() - busyBeforeMs)) / latenciesMs.length,
  };
}

export const quantile = (values: number[], share: number): number =>
  values.toSorted((a, b) => a - b)[Math.floor(share * (values.length - 1))] ?? Number.NaN;
export const median = (values: number[]): number => quantile(values, 0.5);
