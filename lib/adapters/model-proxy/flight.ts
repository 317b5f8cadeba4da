import { Refusal } from "@/lib/adapters/refusal";
import { Problem } from "@/lib/base/problem";
import type { Core, Service } from "@/lib/features/core";
import type { AgentCaller } from "@/lib/features/fleet/people/caller";
import { beginWork, type SignalledHalt, type Work } from "@/lib/features/kill-switch/work-in-core";

const MAX_FLIGHTS = 2048;

const unavailable = (code: string, message: string) => new Problem(503, code, message, { retryAfterSeconds: 1 });

export const openFlights: Service<Set<AbortController>> = {
  create(core) {
    const flights = new Set<AbortController>();
    core.stopping.addEventListener("abort", () => {
      for (const cut of flights) cut.abort(unavailable("shutting_down", "Checksix is shutting down."));
    });
    return flights;
  },
};

/** A request that the core carries for an agent. A halt cuts it, and is acknowledged once it has ended. */
export class Flight {
  #work: Work | undefined;

  constructor(
    private readonly core: Core,
    readonly caller: AgentCaller,
    private readonly label: string,
    private readonly cut: AbortController,
  ) {}

  get signal(): AbortSignal {
    return this.cut.signal;
  }

  /** Call it once the run is known. Returns the instance that the request's steps name. */
  begin(run: string | undefined): string {
    const flights = this.core.service(openFlights);
    if (flights.size >= MAX_FLIGHTS) throw unavailable("overloaded", `${MAX_FLIGHTS} requests are already in flight.`);
    flights.add(this.cut);
    this.#work = beginWork(this.core, this.caller, { label: this.label, run });
    const { signal, instance } = this.#work;
    const obey = () => {
      const { reason, drill } = signal.reason as SignalledHalt;
      const message = `${drill ? "A drill of the kill switch" : "The kill switch"} is in force: ${reason}`;
      this.cut.abort(new Refusal({ outcome: "halt", reason: "kill_switch", message }));
    };
    if (signal.aborted) obey();
    else signal.addEventListener("abort", obey);
    return instance;
  }

  /** Whatever was cut throws an error of its own. The cut is the real cause. */
  causeOf(error: unknown): unknown {
    return this.signal.aborted ? this.signal.reason : error;
  }

  end(): void {
    this.core.service(openFlights).delete(this.cut);
    this.#work?.end();
  }
}
