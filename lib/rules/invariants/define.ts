import type { Json } from "@/lib/base/json";
import { type Check, defineCheck } from "../checks/check";
import type { PastStep } from "../run/history";
import type { Stage } from "../vocabulary";
import { INVARIANTS, type InvariantCode } from "./catalogue";

type Definition<At extends Stage, Scan> = Omit<Check<At, Scan>, "name" | "summary" | "action">;

/** An invariant says when it was put to the test, by `exercises` or `judgeAnswer`. It flags. An objection that rests on structured evidence asks for `deny` itself. */
export const defineInvariant = <At extends Stage, Scan = undefined>(
  code: InvariantCode,
  definition: Definition<At, Scan>,
): Check =>
  defineCheck({
    name: code,
    summary: INVARIANTS[code].rule,
    action: "flag",
    reason: "invariant_violated",
    ...definition,
  });

/** What an invariant noted of an earlier step. Only that invariant writes it, so it knows the shape. */
export const noteOf = <Note extends Json>(step: PastStep | undefined, code: InvariantCode): Note | undefined =>
  step?.notes[code] as Note | undefined;
