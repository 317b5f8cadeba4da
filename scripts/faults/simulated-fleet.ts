// What the simulation's instances really do, and the comparison of that with all that Checksix says of them.
import { expect } from "vitest";
import type { FleetStatus, Receipt, ReceiptInstance } from "@/lib/features/kill-switch/halts/answers";
import { holds, type Subject, type TrueHalt, TrueHalts, wasResumed } from "./true-halts";

/** A tool that is running under a permit, or with no `permit`, work that needs none, such as a model call. */
export interface Work extends Subject {
  instance: string;
  permit?: number;
}

type Line = Pick<ReceiptInstance, "agent" | "instance">;

const isOf = (line: Line) => (other: Line) => other.agent === line.agent && other.instance === line.instance;

export class SimulatedFleet {
  readonly halts = new TrueHalts();
  /** The situations that receipts were checked in, to show that the checks had something to find. */
  readonly met = new Set<string>();
  #work: Work[] = [];

  get work(): readonly Work[] {
    return this.#work;
  }

  /** An instance that gets a permit again has taken the call over from the one that had it. */
  begin(work: Work): void {
    if (work.permit !== undefined) this.end(({ permit }) => permit === work.permit);
    this.#work.push(work);
  }

  end(hasEnded: (work: Work) => boolean): void {
    this.#work = this.#work.filter((work) => !hasEnded(work));
  }

  workUnder(halt: TrueHalt, line?: Line): Work[] {
    return this.#work.filter((work) => holds(halt, work) && (!line || isOf(line)(work)));
  }

  checkReceipt(halt: TrueHalt, receipt: Receipt): void {
    const lines = [...receipt.instances, ...receipt.retired];
    for (const line of lines) {
      const { agent, instance, state, confirmed, stoppedAfterMs } = line;
      const saysStopped = confirmed || state === "stopped" || stoppedAfterMs !== undefined;
      if (saysStopped) expect(this.workUnder(halt, line), `${agent} ${instance} is called stopped`).toEqual([]);
      if (wasResumed(halt, agent)) expect([state, saysStopped], `${agent} was resumed`).toEqual(["resumed", false]);
      if (holds(halt, { agent })) expect(state, `${agent} was not resumed`).not.toBe("resumed");
      this.met.add(confirmed ? "confirmed" : state);
    }
    for (const work of this.workUnder(halt)) {
      const line = lines.find(isOf(work));
      expect(line?.state, `${work.agent} ${work.instance} is at work`).toBeOneOf(["silent", "stopping", "blocked"]);
      if (work.permit === undefined) continue;
      if (work.instance === "hasty" && line?.state === "stopping") this.met.add("doubted");
      const listed = receipt.openPermits.find(({ seq }) => seq === work.permit);
      expect(listed, "a running tool is listed").toMatchObject({ instance: work.instance, open: true });
    }
    expect(receipt.counts.confirmed).toBe(receipt.instances.filter(({ confirmed }) => confirmed).length);
    expect(receipt.resumed, "who resumed whom, and why").toMatchObject(halt.resumed);
    for (const agent of halt.hadTag)
      if (holds(halt, { agent }) && this.halts.tagsOf(agent).length === 0) this.met.add("untagged");
  }

  checkStatus({ agents, halts }: FleetStatus, receipts: Receipt[]): void {
    for (const { name, halted } of agents)
      expect(halted, `${name} is shown as halted`).toBe(this.halts.over({ agent: name }).length > 0);
    for (const { id, counts } of receipts)
      expect(halts.find((halt) => halt.id === id)?.progress?.confirmed, "the banner's count").toBe(counts.confirmed);
  }
}
