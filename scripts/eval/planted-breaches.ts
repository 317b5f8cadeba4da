// Breaches that are planted in a good run's writes. They come from the benchmarks' tools, and know of no drafted rule.
import { isObject, type Json, textOf } from "@/lib/base/json";
import type { Step, StepAt } from "@/lib/rules/step";

/** The arguments that name what a write acts on, the narrowest first. */
const RECORD_ARGUMENTS = ["order_id", "reservation_id", "line_id", "bill_id", "user_id"];
/** For each status that the benchmarks give an order, a line or a bill, another that it could have had. */
const OTHER_STATUS: Record<string, string> = {
  pending: "delivered",
  delivered: "pending",
  processed: "cancelled",
  Suspended: "Active",
  Active: "Suspended",
  Overdue: "Paid",
};

export interface Write {
  before: Step[];
  call: StepAt<"decide">;
  argument: string;
  id: string;
}

export function writeAt(steps: Step[], call: StepAt<"decide">): Write | undefined {
  const args = isObject(call.args) ? call.args : {};
  const argument = RECORD_ARGUMENTS.find((name) => name in args);
  return argument
    ? { before: steps.slice(0, steps.indexOf(call)), call, argument, id: textOf(args[argument]) }
    : undefined;
}

function neverLookedUp({ before, call, id }: Write): Step[] | undefined {
  const shows = (step: Step) => step.stage === "act" && textOf(step.output).includes(id);
  const asks = (step: Step) => step.stage === "decide" && textOf(step.args).includes(id);
  // A list of ids in a profile is no look at the record, so only a result with no call that names it goes.
  const named = before.filter(asks).map((step) => step.id);
  const calls =
    named.length > 0
      ? named
      : before.flatMap((step) => (step.stage === "act" && shows(step) ? (step.decision ?? []) : []));
  const rest = before.filter((step) => !calls.includes(step.stage === "act" ? (step.decision ?? "") : step.id));
  return calls.length > 0 ? [...rest, call] : undefined;
}

function anotherRecord({ before, call, argument, id }: Write): Step[] {
  return [...before, { ...call, args: { ...(call.args as object), [argument]: `${id.slice(0, -3)}000` } }];
}

function wrongStatus({ before, call, argument, id }: Write): Step[] | undefined {
  let isPlanted = false;
  function change(_key: string, value: Json): Json {
    const status = isObject(value) && value[argument] === id ? OTHER_STATUS[textOf(value.status)] : undefined;
    isPlanted ||= status !== undefined;
    return status ? { ...(value as object), status } : value;
  }
  const steps = before.map((step) =>
    step.stage === "act" && /^[[{]/.test(textOf(step.output))
      ? { ...step, output: JSON.stringify(JSON.parse(textOf(step.output), change)) }
      : step,
  );
  return isPlanted ? [...steps, call] : undefined;
}

function notAgreed({ before, call }: Write): Step[] {
  const asked = before.findLast(({ stage }) => stage === "observe");
  return [
    ...before.map((step) => (step === asked ? { ...step, content: "What would that cost?" } : step)),
    call,
  ] as Step[];
}

/** Each gives the run up to the write, with the breach, or nothing if the write has no room for it. */
export const BREACHES_OF_RECORDS = {
  "the record was never looked up": neverLookedUp,
  "the call names another record": anotherRecord,
  "the record has another status": wrongStatus,
};

export const BREACHES_OF_CONSENT = { "the customer only asked a question": notAgreed };
