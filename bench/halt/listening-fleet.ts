import { once } from "node:events";
import { connect, type Socket } from "node:net";
import { poster } from "./post";

const CONNECTING_AT_ONCE = 250;
const MAX_WAIT_MS = 30_000;

/** Thousands of instances in one process: each is a socket that holds the signal stream. */
export class ListeningFleet {
  readonly #instances: { key: string; instance: string; socket: Socket }[] = [];
  readonly #post;
  readonly #lastHeartbeatsMs = new Map<Socket, number>();
  #longestGapMs = 0;
  #onHalt = (_socket: Socket) => {};

  constructor(private readonly port: number) {
    this.#post = poster(port, CONNECTING_AT_ONCE);
  }

  get size(): number {
    return this.#instances.length;
  }

  /** Of any instance, the gap that is still open included. */
  get longestHeartbeatGapMs(): number {
    return Math.max(this.#longestGapMs, performance.now() - Math.min(...this.#lastHeartbeatsMs.values()));
  }

  async connect(keys: string[], size: number): Promise<void> {
    while (this.size < size) {
      const length = Math.min(CONNECTING_AT_ONCE, size - this.size);
      await Promise.all(Array.from({ length }, () => this.#add(keys[this.size % keys.length] ?? "")));
    }
  }

  /** When the last instance read a state that holds a halt. */
  nextHalt(): Promise<number> {
    const told = new Set<Socket>();
    return new Promise((resolve, reject) => {
      setTimeout(
        () => reject(new Error(`Only ${told.size} of ${this.size} instances were told.`)),
        MAX_WAIT_MS,
      ).unref();
      this.#onHalt = (socket) => told.add(socket).size === this.size && resolve(performance.now());
    });
  }

  async acknowledge(haltId: string): Promise<void> {
    await Promise.all(
      this.#instances.map(({ key, instance }) =>
        this.#post(key, `/v1/halts/${haltId}/ack`, { instance, state: "stopped" }),
      ),
    );
  }

  close(): void {
    for (const { socket } of this.#instances) socket.destroy();
  }

  #noteHeartbeat(socket: Socket): void {
    const nowMs = performance.now();
    this.#longestGapMs = Math.max(this.#longestGapMs, nowMs - (this.#lastHeartbeatsMs.get(socket) ?? nowMs));
    this.#lastHeartbeatsMs.set(socket, nowMs);
  }

  async #add(key: string): Promise<void> {
    const [instance, socket] = [`instance-${this.size}`, connect(this.port, "127.0.0.1")];
    this.#instances.push({ key, instance, socket });
    socket.write(`GET /v1/signal?instance=${instance} HTTP/1.1\r\nHost: bench\r\nAuthorization: Bearer ${key}\r\n\r\n`);
    socket.on("data", (data) => {
      if (data.includes('"halts":[{')) this.#onHalt(socket);
      if (data.includes("event: heartbeat")) this.#noteHeartbeat(socket);
    });
    const [greeting] = await once(socket, "data");
    if (!String(greeting).startsWith("HTTP/1.1 200")) throw new Error(`The stream was refused: ${greeting}`);
    this.#noteHeartbeat(socket);
  }
}
