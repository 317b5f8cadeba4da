// The steps that a trace adds to what its run has already. Spans come late, twice and in any order, and a recorded
// step never changes, so text that comes after its step has a step of its own.
import { type Json, textOf } from "@/lib/base/json";
import { isProblem } from "@/lib/base/problem";
import type { ToolResult } from "@/lib/formats/conversation/item";
import { decisionOn, resultSteps, type StepFields, stepOf, wordSteps } from "@/lib/formats/conversation/steps";
import type { Step } from "@/lib/rules/step";
import type { Digest, Sighting } from "./sightings";
import type { Trace } from "./traces";

const ID_LENGTH = 16;

export interface KnownRun {
  ids: Set<string>;
  /** The calls that have no result yet. */
  open: Set<string>;
  /** The tools of the calls that a model was seen to make. */
  tools: Set<string>;
  /** The keys of history that some trace has shown. */
  history: Set<string>;
}

export const CALL_PREFIX = "call-";
/** A call that only its tool's span told of. */
const RAN_PREFIX = "ran-";
/** The end of a tool whose span has no result. */
const ENDED_PREFIX = "ended-";
const NOT_CAPTURED = "[The arguments were not captured]";

/** A step of a call whose content was not captured. Checks that read content would misjudge it. */
export const lacksContent = (step: Step): boolean =>
  step.stage === "decide"
    ? step.args === NOT_CAPTURED
    : step.id.startsWith(ENDED_PREFIX) && "output" in step && !step.output;

export function stepsOfTrace({ run, conversation, sightings }: Trace, known: KnownRun, digest: Digest) {
  const { ids, open, tools } = known;
  const [steps, times, faults] = [[] as Step[], new Map<string, number>(), [] as string[]];
  const idOf = (prefix: string, key: string) => prefix + digest(`${run} ${key}`).slice(0, ID_LENGTH);
  const decisionOf = (key = "") => [idOf(CALL_PREFIX, key), idOf(RAN_PREFIX, key)].find((id) => ids.has(id));

  function decide(id: string, tool: string, args: Json): StepFields {
    open.add(id);
    return { id, stage: "decide", ...decisionOn({ tool, args }) };
  }

  /** A result whose call has had one, or is in another trace, is an observation. */
  function settle(id: string, result: ToolResult, decision: string | undefined): StepFields[] {
    if (ids.has(id)) return [];
    return resultSteps(id, result, decision && open.delete(decision) ? { decision } : undefined);
  }

  function toolSteps({ key, tool, of, args, resultKey, result }: Sighting & { kind: "tool" }): StepFields[] {
    const id = resultKey ? idOf("result-", resultKey) : idOf(ENDED_PREFIX, key);
    const decision = decisionOf(of);
    // The model's next input has the result, and only it can tell which call a span with no id ran.
    if (ids.has(id) || (!of && tools.has(tool))) return [];
    if (decision?.startsWith(CALL_PREFIX))
      return resultKey || (result.failed && open.has(decision)) ? settle(id, result, decision) : [];
    const ran = idOf(RAN_PREFIX, of && !decision ? of : key);
    return [decide(ran, tool, args ?? NOT_CAPTURED), ...settle(id, result, ran)];
  }

  function stepsOf(sighting: Sighting): StepFields[] {
    const { key } = sighting;
    switch (sighting.kind) {
      case "words":
        return wordSteps(idOf("text-", key), sighting.words, sighting);
      case "call": {
        const { tool, args } = sighting.call;
        const decision = decisionOf(key);
        if (decision?.startsWith(RAN_PREFIX))
          return [{ id: idOf("args-", key), stage: "orient", content: `${tool} ${textOf(args)}` }];
        tools.add(tool);
        return decision ? [] : [decide(idOf(CALL_PREFIX, key), tool, args)];
      }
      case "result":
        return settle(idOf("result-", key), sighting.result, decisionOf(sighting.of));
      case "model": {
        const { provider, model, usage, error } = sighting;
        const content = error === undefined ? "[A call of the model]" : `[A call of the model failed] ${error}`;
        return [{ id: idOf("model-", key), stage: "orient", content, provider, model, usage }];
      }
      case "tool":
        return toolSteps(sighting);
    }
  }

  for (const sighting of sightings) {
    if (sighting.isHistory && known.history.has(sighting.key)) continue;
    try {
      for (const fields of stepsOf(sighting).filter(({ id }) => !ids.has(id))) {
        const calledAt = fields.stage === "decide" ? { calledAt: Math.max(0, sighting.at) } : undefined;
        steps.push(stepOf({ ...fields, ...calledAt, run, conversation }));
        ids.add(fields.id);
        if (sighting.at > 0) times.set(fields.id, sighting.at);
      }
    } catch (error) {
      if (!isProblem(error)) throw error;
      faults.push(
        `A ${sighting.kind === "words" ? "message" : sighting.kind} in the trace ${run} was left out: ${error.message}`,
      );
    }
  }
  return { steps, times, faults };
}
