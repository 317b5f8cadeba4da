import { awakeMs } from "./clock.js";
import { RequestError, UnreachableError } from "./errors.js";
import { haltedBy, type Instance } from "./instance.js";
import { SHORT_PATIENCE_MS } from "./outage.js";
import type { Standing } from "./standing.js";
import { STEPS_PATH, type Transport } from "./transport.js";
import type { Answer, Authors, StepBody } from "./types.js";

export const allows = ({ outcome }: Answer): boolean => outcome === "proceed" || outcome === "flag";

/** Gets the server's answer to a step. In an outage, it lets an agent in `watch` mode go on without one. */
export class StepSender {
  /** Decisions that the server never saw. Their acts would look like acts without a permit. */
  readonly #unrecorded = new Set<unknown>();

  constructor(
    private readonly transport: Transport,
    private readonly instance: Instance,
    private readonly standing: Standing,
  ) {}

  async send(body: StepBody, signal?: AbortSignal): Promise<Answer> {
    const { transport, instance, standing } = this;
    const watched = instance.mode === "watch";
    if (this.#unrecorded.delete(body.decision)) return this.#carryOn(body);
    try {
      if (watched && !instance.outage.worthAsking) throw new UnreachableError("Checksix is out of reach.");
      const hurried = watched || standing.stoppage !== undefined;
      const patienceMs = hurried ? Math.min(SHORT_PATIENCE_MS, transport.patienceMs) : undefined;
      const waitMs = standing.stoppage ? 0 : instance.askMs;
      const options = { body, signal, patienceMs, waitMs, finishAttempt: body.stage === "decide" };
      const answer = await transport.call<Answer>("POST", STEPS_PATH, options);
      standing.answeredAtMs = awakeMs();
      instance.mode = answer.mode ?? instance.mode;
      instance.outage.over();
      return { ...answer, id: body.id };
    } catch (error) {
      if (!(error instanceof UnreachableError)) throw error;
      if (instance.outage.worthAsking) instance.outage.failed();
      if (body.stage === "act") instance.outage.keep(body);
      // The kill switch stops a watched agent too.
      const halt = instance.haltOver(standing);
      if (halt) throw haltedBy(halt);
      if (!watched || standing.stoppage) throw standing.stoppage ?? error;
      return this.#carryOn(body, { kept: body.stage === "act" });
    }
  }

  /** Undefined where a watched agent goes on in an outage. */
  async findAuthors(run: string, body: object): Promise<Authors | undefined> {
    const { transport, instance, standing } = this;
    const watched = instance.mode === "watch";
    if (watched && !instance.outage.worthAsking) return undefined;
    const patienceMs = watched || standing.stoppage ? Math.min(SHORT_PATIENCE_MS, transport.patienceMs) : undefined;
    const options = { body, patienceMs, signal: standing.stoppage ? undefined : standing.signal, finishAttempt: true };
    try {
      return await transport.call<Authors>("POST", `/v1/runs/${encodeURIComponent(run)}/authors`, options);
    } catch (error) {
      // An older server has no such route.
      if (error instanceof RequestError && error.status === 404) return { sources: [] };
      if (!watched || !(error instanceof UnreachableError)) throw error;
      instance.outage.failed();
      return undefined;
    }
  }

  #carryOn(body: StepBody, { kept = false } = {}): Answer {
    if (!kept) this.instance.outage.skip(body);
    if (body.stage === "decide") this.#unrecorded.add(body.id);
    const message = "Checksix is out of reach. This agent is only watched, so it goes on.";
    return { id: body.id, outcome: "proceed", message, seq: 0, findings: [], mode: "watch", unrecorded: true };
  }
}
