// What an agent uses over all its runs. Live steps, audits and backtests all count it this way.
import { DAY_MS } from "@/lib/base/time";
import type { StageCircumstances, Used } from "../checks/circumstances";
import type { Account } from "../run/account";
import type { RunHistory } from "../run/history";
import type { StepHead } from "../step-head";

export const RATE_WINDOW_MS = 60_000;

export const nothingUsed = (): Used => ({ tokens: 0, microUsd: 0, toolCalls: 0 });

/** Days since 1970, in UTC. */
export const dayOf = (ms: number): number => Math.floor(ms / DAY_MS);

export function addUsed(total: Used, more: Used): Used {
  total.tokens += more.tokens;
  total.microUsd += more.microUsd;
  total.toolCalls += more.toolCalls;
  return total;
}

/** What a step adds to its day. An estimate that was reserved yesterday is not given back today. */
export function usedBy(step: StepHead, charge: Account, history: RunHistory, now: number): Used {
  const decision = step.stage === "act" && step.decision !== undefined ? history.step(step.decision) : undefined;
  const least = decision && dayOf(decision.at) !== dayOf(now) ? 0 : Number.NEGATIVE_INFINITY;
  return {
    tokens: Math.max(least, charge.spentTokens + charge.reservedTokens),
    microUsd: Math.max(least, charge.spentMicroUsd + charge.reservedMicroUsd),
    toolCalls: charge.toolCalls,
  };
}

/** The tool that a step names. It counts against rate limits if the step is charged a tool call. */
export const namedTool = (step: StepHead): string | undefined => ("tool" in step ? step.tool : undefined);

/** One agent's permits of the last minute. */
export class PermitWindow {
  #permits: { tool: string; at: number }[] = [];
  #expired = 0;
  readonly #byTool = new Map<string, number>();

  add(tool: string, at: number): void {
    this.#noLaterThan(at);
    this.#permits.push({ tool, at });
    this.#byTool.set(tool, (this.#byTool.get(tool) ?? 0) + 1);
  }

  count(tool: string, now: number): StageCircumstances["recentPermits"] {
    return { agent: this.sizeAt(now), tool: this.#byTool.get(tool) ?? 0 };
  }

  /** After a clock is set back, permits from its future count as given now, and so still expire within a minute. */
  #noLaterThan(now: number): void {
    for (let index = this.#permits.length - 1; ; index--) {
      const permit = this.#permits[index];
      if (!permit || permit.at <= now) return;
      permit.at = now;
    }
  }

  sizeAt(now: number): number {
    this.#noLaterThan(now);
    let oldest = this.#permits[this.#expired];
    for (; oldest && oldest.at <= now - RATE_WINDOW_MS; oldest = this.#permits[++this.#expired]) {
      const left = (this.#byTool.get(oldest.tool) ?? 0) - 1;
      if (left > 0) this.#byTool.set(oldest.tool, left);
      else this.#byTool.delete(oldest.tool);
    }
    // Trimming only when half has expired keeps the cost of a permit constant.
    if (this.#expired > this.#permits.length / 2)
      [this.#permits, this.#expired] = [this.#permits.slice(this.#expired), 0];
    return this.#permits.length - this.#expired;
  }
}

/** One agent's usage with no store. Share it among the agent's `OfflineRun`s, and take their steps in order of time. */
export class OfflineUsage {
  readonly #days = new Map<number, Used>();
  #window = new PermitWindow();
  #latest = 0;

  circumstances(step: StepHead, now: number): Partial<StageCircumstances> {
    // Permits from a later time must not count against this step, so going back starts the window again.
    if (now < this.#latest) this.#window = new PermitWindow();
    this.#latest = now;
    const tool = namedTool(step);
    const recentPermits = tool === undefined ? undefined : this.#window.count(tool, now);
    return { recentPermits, usedToday: this.#days.get(dayOf(now)) ?? nothingUsed() };
  }

  add(step: StepHead, used: Used, now: number): void {
    this.#days.set(dayOf(now), addUsed(this.#days.get(dayOf(now)) ?? nothingUsed(), used));
    const tool = namedTool(step);
    if (tool !== undefined && used.toolCalls > 0) this.#window.add(tool, now);
  }
}
