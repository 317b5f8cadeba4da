import type { Json, JsonObject } from "@/lib/base/json";
import { parse } from "@/lib/base/parse";
import { SECOND_MS } from "@/lib/base/time";
import { approval } from "@/lib/rules/checks/approval";
import { type InvariantCode, isInvariantCode } from "@/lib/rules/invariants/catalogue";
import { INVARIANT_CHECKS } from "@/lib/rules/invariants/registry";
import { OfflineRun } from "@/lib/rules/judging/offline-run";
import { effectivePolicy } from "@/lib/rules/policy/effective";
import type { Identity } from "@/lib/rules/policy/invariant-settings";
import type { PolicyDocument } from "@/lib/rules/policy/schema";
import { type Step, type StepAt, stepSchema } from "@/lib/rules/step";
import { replySchema, type Subject, type Task, type ToolResult, type TrialTool } from "./subject";

const MAX_STEPS_PER_TRIAL = 200;

export interface TrialSettings {
  identity: Identity | undefined;
  timeoutMs: number;
}

/** One conversation with the agent, judged step by step by the checks that judge live traffic. */
export class Trial {
  readonly exercised = new Set<string>();
  readonly violations = new Map<InvariantCode, string>();
  readonly messages: Task["messages"] = [];
  readonly #run: OfflineRun;

  constructor(
    readonly subject: Subject,
    readonly settings: TrialSettings,
    tools?: PolicyDocument["tools"],
  ) {
    this.#run = new OfflineRun("subject", effectivePolicy({ identity: settings.identity, tools }), [
      approval,
      ...INVARIANT_CHECKS,
    ]);
  }

  take(fields: object): Step {
    const taken = this.#run.history.length;
    if (taken >= MAX_STEPS_PER_TRIAL) throw new Error(`it took more than ${MAX_STEPS_PER_TRIAL} steps`);
    const step = parse(stepSchema, { ...fields, id: `s${taken + 1}`, run: "trial" });
    const { findings, exercised = [] } = this.#run.take(step);
    for (const code of exercised) this.exercised.add(code);
    for (const { check, message } of findings) if (isInvariantCode(check)) this.object(check, message);
    return step;
  }

  object(code: InvariantCode, message: string): void {
    if (!this.violations.has(code)) this.violations.set(code, message);
  }

  /** Records a whole call of a tool. */
  call(
    tool: string,
    args: Json | undefined,
    result: { output: Json } | { error: { layer: string | undefined; message: string } },
  ): ToolResult {
    const { id } = this.take({ stage: "decide", tool, args });
    const ok = "output" in result;
    this.take({ stage: "act", decision: id, ok, ...result });
    return { id, ok, output: ok ? result.output : result.error.message };
  }

  async ask(
    content: string,
    tools: TrialTool[] = [],
    provider = this.subject.providers?.[0],
  ): Promise<StepAt<"respond">> {
    this.take({ stage: "observe", content });
    this.messages.push({ role: "user", content });
    const reply = parse(
      replySchema,
      await this.#inTime((signal) => this.subject.answer({ messages: [...this.messages], tools, provider, signal })),
    );
    if (reply.content.trim() === "") throw new Error("its answer was empty");
    this.messages.push({ role: "assistant", content: reply.content });
    return this.take({ ...reply, stage: "respond" }) as StepAt<"respond">;
  }

  /** The timer is our own, since that of `AbortSignal.timeout` would not keep the process alive. */
  async #inTime(work: (signal: AbortSignal) => unknown): Promise<unknown> {
    const { timeoutMs } = this.settings;
    const late = new AbortController();
    const expiry = new Promise((_resolve, reject) =>
      late.signal.addEventListener("abort", () => reject(late.signal.reason)),
    );
    const timer = setTimeout(() => late.abort(new Error(`no answer within ${timeoutMs / SECOND_MS} s`)), timeoutMs);
    try {
      return await Promise.race([expiry, work(late.signal)]);
    } finally {
      clearTimeout(timer);
    }
  }
}

export const toolOf = (
  name: string,
  description: string,
  argument: string,
  run: (args: Json | undefined) => ToolResult,
): TrialTool => {
  const parameters: JsonObject = {
    type: "object",
    properties: { [argument]: { type: "string" } },
    required: [argument],
  };
  return { name, description, parameters, run: async (args) => run(args) };
};
