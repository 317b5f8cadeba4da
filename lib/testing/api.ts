import { randomUUID } from "node:crypto";
import { createParser, type EventSourceMessage } from "eventsource-parser";
import type { z } from "zod";
import { problemSchema } from "@/lib/base/answer-fields";
import { readJson, writeJson } from "@/lib/base/json";
import { messageOf } from "@/lib/base/problem";
import type { Reach } from "@/lib/features/fleet/people/reach";
import type { StepAnswer } from "@/lib/features/runs/answers";
import { stepAnswerSchema } from "@/lib/features/runs/answers";
import { ANSWERS } from "@/lib/http/answers";
import { clientOf } from "@/lib/http/client";
import { parseExactly } from "@/lib/http/unknown-fields";

export interface Reply {
  status: number;
  headers: Headers;
  body: unknown;
}

const ANSWER_PATTERNS = Object.entries(ANSWERS).map(([name, schema]) => ({
  pattern: new RegExp(`^${name.replaceAll(/\{\w+\}/g, "[^/?]+")}(\\?|$)`),
  schema,
}));

const answerSchemaOf = (request: string) => ANSWER_PATTERNS.find(({ pattern }) => pattern.test(request))?.schema;

/** The compiler lets a handler return more than its schema names, and takes stored JSON on trust. This does neither. */
function checkAnswer(request: string, schema: z.ZodType | undefined, answer: unknown): void {
  try {
    if (schema) parseExactly(schema, answer);
  } catch (error) {
    throw new Error(`The answer to ${request} does not fit its schema. ${messageOf(error)}`);
  }
}

/** The HTTP API as one key or token sees it. Every answer is checked against its route's schema. */
export class Api {
  constructor(
    readonly url: string,
    readonly secret?: string,
  ) {}

  /** For typed programs. Tests use `request` and `ok`, which can also send what is wrong. */
  readonly call = clientOf(() => ({ url: this.url, headers: this.#authorization }));

  get #authorization(): Record<string, string> {
    return this.secret ? { authorization: `Bearer ${this.secret}` } : {};
  }

  /** A string is sent as it is, and anything else as JSON. */
  async request(method: string, path: string, body?: unknown, headers = {}): Promise<Reply> {
    const response = await fetch(this.url + path, {
      method,
      headers: { "content-type": "application/json", ...this.#authorization, ...headers },
      body: typeof body === "string" || body === undefined ? body : writeJson(body),
      redirect: "manual",
    });
    const { status, headers: received } = response;
    const [type, text] = [received.get("content-type"), await response.text()];
    const answer = /json\b/.test(type ?? "") ? readJson(text) : text;
    if (type === "application/problem+json") checkAnswer(`${method} ${path}`, problemSchema, answer);
    else if (response.ok) checkAnswer(`${method} ${path}`, answerSchemaOf(`${method} ${path}`), answer);
    return { status, headers: received, body: answer };
  }

  /** The body of a request that must succeed. */
  async ok(method: string, path: string, body?: unknown): Promise<unknown> {
    const reply = await this.request(method, path, body);
    if (reply.status !== 200) throw new Error(`${method} ${path} gave ${reply.status}: ${writeJson(reply.body)}`);
    return reply.body;
  }

  /** Opens an event stream, whose `events` fill as they arrive. */
  async listen(path: string) {
    const leaving = new AbortController();
    const response = await fetch(this.url + path, { headers: this.#authorization, signal: leaving.signal });
    const stream = {
      status: response.status,
      events: [] as { event?: string; data: unknown }[],
      closed: false,
      close: () => leaving.abort(),
    };
    const onEvent = ({ event, data }: EventSourceMessage) => stream.events.push({ event, data: JSON.parse(data) });
    const parser = createParser({ onEvent });
    const ended = () => Object.assign(stream, { closed: true });
    response.body
      ?.pipeThrough(new TextDecoderStream())
      .pipeTo(new WritableStream({ write: parser.feed }))
      .then(ended, ended);
    return stream;
  }

  async addAgent(name: string, policy?: object, tags?: string[]): Promise<TestAgent> {
    const { key } = ANSWERS["POST /v1/agents"].parse(await this.ok("POST", "/v1/agents", { name, tags }));
    if (policy) await this.ok("PUT", `/v1/agents/${encodeURIComponent(name)}/policy`, policy);
    return new TestAgent(this.url, key, name);
  }

  async addPerson(name: string, role: string, reach?: Partial<Reach>): Promise<Api> {
    const { token } = ANSWERS["POST /v1/tokens"].parse(await this.ok("POST", "/v1/tokens", { name, role, ...reach }));
    return new Api(this.url, token);
  }

  async halt(scope: object = { kind: "fleet" }, reason = "A test"): Promise<{ id: string; seq: number }> {
    return ANSWERS["POST /v1/halts"].parse(await this.ok("POST", "/v1/halts", { scope, reason }));
  }

  release(id: string, agent?: string): Promise<unknown> {
    return this.ok("POST", `/v1/halts/${id}/release`, { reason: "The test is over", agent });
  }
}

/** Steps get a fresh id and the run `run`, unless their fields say otherwise. */
export class TestAgent extends Api {
  constructor(
    url: string,
    readonly key: string,
    readonly name: string,
  ) {
    super(url, key);
  }

  /** The same agent, talking to another core. */
  at(url: string): TestAgent {
    return new TestAgent(url, this.key, this.name);
  }

  async step(fields: object): Promise<StepAnswer & { id: string }> {
    const step = { id: randomUUID(), run: "run", ...fields };
    return { ...stepAnswerSchema.parse(await this.ok("POST", "/v1/steps", step)), id: step.id };
  }

  observe(content: unknown, fields = {}) {
    return this.step({ stage: "observe", content, ...fields });
  }

  decide(tool: string, fields = {}) {
    return this.step({ stage: "decide", tool, args: {}, ...fields });
  }

  act(decision: string, fields = {}) {
    return this.step({ stage: "act", decision, ok: true, ...fields });
  }
}
