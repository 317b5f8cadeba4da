// The SDK clients inside a program listen to the wrapper as they would to the server, on a loopback port. The wrapper
// gathers their answers into one, so the program is one instance however many clients it has.
import { once } from "node:events";
import { createServer, type IncomingMessage, type ServerResponse } from "node:http";
import type { AddressInfo } from "node:net";
import { EventStream, eventFrame } from "@/lib/base/event-stream";
import { parse } from "@/lib/base/parse";
import { messageOf } from "@/lib/base/problem";
import { parseJson, readBody } from "@/lib/base/wire/body";
import { sendJson } from "@/lib/base/wire/respond";
import { acknowledgementSchema, MAX_FINISHING_TOOLS } from "@/lib/features/kill-switch/halts/acknowledgement";
import { labelsParameter } from "@/lib/features/kill-switch/instances/label-fields";
import { RequestError } from "@/sdk/typescript/src/errors";
import type { SignalledHalt } from "@/sdk/typescript/src/signal";
import { digestOf } from "@/sdk/typescript/src/wrapper";
import type { ProcessTable } from "./process-table";
import type { Answer, Uplink } from "./uplink";

interface Client {
  pid: number;
  startedAt?: number;
  stream?: EventStream;
  /** By `reachOf`, since an answer about some runs does not hold for others. */
  answers: Map<string, Answer>;
}

const reachOf = ({ id, runs }: SignalledHalt): string => JSON.stringify([id, runs]);

export class Insiders {
  readonly #clients = new Map<string, Client>();
  readonly #server = createServer((request, response) =>
    this.#serve(request, response).catch((error) => {
      const { status, code } = error instanceof RequestError ? error : { status: 503, code: "wrapper_failed" };
      if (!response.headersSent) sendJson(response, status, { code, detail: messageOf(error) });
    }),
  );
  #everJoined = false;
  /** While it is set, clients are refused with this message, which stops their runs. */
  #refusal: string | undefined;

  constructor(
    private readonly uplink: Uplink,
    private readonly table: ProcessTable,
    private readonly key: string,
  ) {
    uplink.on("state", () => {
      const reaches = new Set(uplink.state?.halts.map(reachOf));
      for (const { answers } of this.#clients.values())
        for (const reach of answers.keys()) if (!reaches.has(reach)) answers.delete(reach);
      this.#tell(this.#stateFrame());
    });
    uplink.on("heartbeat", () => this.#tell(eventFrame("heartbeat", { seq: uplink.seq })));
  }

  /** Resolves with its address. */
  async listen(): Promise<string> {
    await once(this.#server.listen(0, "127.0.0.1"), "listening");
    return `http://127.0.0.1:${(this.#server.address() as AddressInfo).port}`;
  }

  close(): void {
    this.#server.close().closeAllConnections();
  }

  get arePresent(): boolean {
    return this.#present().length > 0;
  }

  haveStopped(halt: SignalledHalt): boolean {
    return this.#present().every(({ answers }) => answers.get(reachOf(halt))?.state === "stopped");
  }

  refuse(message: string | undefined): void {
    this.#refusal = message;
    if (message) for (const { stream } of this.#clients.values()) stream?.close();
  }

  /** What they say together of a halt of single runs. With no SDK inside, nothing is known of runs. */
  answerTo(halt: SignalledHalt): Answer | undefined {
    const clients = this.#present();
    const answers = clients.flatMap((client) => client.answers.get(reachOf(halt)) ?? []);
    if (!this.#everJoined || (answers.length === 0 && clients.length > 0)) return undefined;
    return {
      state: this.haveStopped(halt) ? "stopped" : "stopping",
      affected: answers.some(({ affected }) => affected),
      // With no client left to vouch for them, open permits keep the instance `stopping`.
      seq: answers.length > 0 ? Math.min(...answers.map(({ seq = 0 }) => seq)) : undefined,
      finishing: [...new Set(answers.flatMap(({ finishing = [] }) => finishing))].slice(0, MAX_FINISHING_TOOLS),
    };
  }

  /** A client that has lost its stream may still be at work, so it counts until its process has ended. */
  #present(): Client[] {
    for (const [name, { pid, startedAt, stream }] of this.#clients) {
      const row = stream ? undefined : this.table.one(pid);
      if (!stream && (!row || row.startedAt !== startedAt || row.state === "dead")) this.#clients.delete(name);
    }
    return [...this.#clients.values()];
  }

  /** A drill of the whole program is left out. The freeze answers it, and an SDK would abort its tools. */
  #stateFrame(): string {
    const { state, seq } = this.uplink;
    return eventFrame("state", { ...state, seq, halts: state?.halts.filter(({ drill, runs }) => !drill || runs) });
  }

  #tell(frame: string): void {
    for (const { stream } of this.#present()) stream?.send(frame);
  }

  #join(query: URLSearchParams, response: ServerResponse): void {
    if (this.#refusal) throw new RequestError(410, "lease_lost", this.#refusal);
    const name = query.get("instance") ?? "";
    const labels = parse(labelsParameter, query.get("labels"));
    // A client's name begins with its pid.
    const pid = Number.parseInt(name, 10) || 0;
    const client: Client = this.#clients.get(name) ?? {
      pid,
      startedAt: this.table.one(pid)?.startedAt,
      answers: new Map(),
    };
    const stream = new EventStream(response);
    this.#clients.set(name, Object.assign(client, { stream }));
    this.#everJoined = true;
    stream.onClose(() => {
      if (client.stream === stream) client.stream = undefined;
    });
    stream.send(this.#stateFrame() + eventFrame("probe", { id: "wrapper" }));
    this.uplink.addLabels(labels);
  }

  /** It is answered as the server answers the wrapper, so that a client knows when to try again. */
  async #acknowledge(haltId: string, body: unknown): Promise<void> {
    const { instance, ...answer } = parse(acknowledgementSchema, body);
    const halt = this.uplink.state?.halts.find(({ id }) => id === haltId);
    const answers = this.#clients.get(instance)?.answers;
    if (!halt || !answers) return;
    // Answers can overtake each other.
    if (answer.state === "stopped" || !answers.has(reachOf(halt))) answers.set(reachOf(halt), answer);
    const together = halt.runs && this.answerTo(halt);
    if (together) await this.uplink.answer(halt, together);
  }

  async #serve(request: IncomingMessage, response: ServerResponse): Promise<void> {
    if (digestOf(request.headers.authorization ?? "") !== digestOf(`Bearer ${this.key}`))
      throw new RequestError(401, "unauthenticated", "This is not the key that `checksix run` was given.");
    const { pathname, searchParams } = new URL(request.url ?? "", "http://wrapper");
    const [, , kind, id = ""] = pathname.split("/").map(decodeURIComponent);
    if (kind === "signal") return this.#join(searchParams, response);
    const body = parseJson(await readBody(request));
    if (kind === "halts") await this.#acknowledge(id, body);
    if (kind === "instances") this.#clients.delete(id);
    sendJson(response, 200, {});
  }
}
