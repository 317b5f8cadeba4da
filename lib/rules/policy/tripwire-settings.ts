import { z } from "zod";
import { DAY_MS, HOUR_MS, MINUTE_MS, SECOND_MS } from "@/lib/base/time";
import { plural } from "@/lib/base/words";
import { nameField, plainNameField } from "../fields";
import { RULE_CHECK } from "../finding-names";

/** In one policy. An agent has its own and the fleet's. */
export const MAX_TRIPWIRES = 50;
const MAX_TRIPWIRE_RUNS = 1000;
const MAX_TRIPWIRE_WINDOW_MS = 30 * DAY_MS;

export const TRIPWIRE_OUTCOMES = ["flag", "deny", "hold", "halt"] as const;
export const TRIPWIRE_ACTIONS = ["halt", "shadow"] as const;

export const tripwireSchema = z
  .strictObject({
    name: plainNameField,
    check: nameField.optional(),
    /** Only findings with this code, such as those of one rule. */
    code: nameField.optional(),
    outcome: z.enum(TRIPWIRE_OUTCOMES).optional(),
    runs: z.int().min(1).max(MAX_TRIPWIRE_RUNS),
    withinMs: z.int().min(1).max(MAX_TRIPWIRE_WINDOW_MS),
    action: z.enum(TRIPWIRE_ACTIONS).optional(),
  })
  .refine(({ check, outcome }) => (check ?? outcome) !== undefined, "needs a check, an outcome, or both")
  .refine(
    ({ check, code }) => code === undefined || check !== undefined,
    'needs a check beside its code, such as "rule"',
  );
export type Tripwire = z.infer<typeof tripwireSchema>;

const tripwiresField = z
  .array(tripwireSchema)
  .max(MAX_TRIPWIRES)
  .superRefine((tripwires, context) => {
    for (const [index, { name }] of tripwires.entries()) {
      if (tripwires.findIndex((other) => other.name === name) < index)
        context.addIssue({ code: "custom", path: [index, "name"], message: "is the name of an earlier tripwire" });
    }
  });

export const tripwireSettings = { policy: { tripwires: tripwiresField.optional() } };

const UNITS = { day: DAY_MS, hour: HOUR_MS, minute: MINUTE_MS, second: SECOND_MS };

/** Such as "3 runs with a finding from the secret check within 5 minutes". */
export function describeCondition({ check, code, outcome, runs, withinMs }: Tripwire): string {
  const source = check === RULE_CHECK && code ? `the rule ${code}` : `the ${check} check${code ? ` (${code})` : ""}`;
  const sign = check === undefined ? `the outcome ${outcome}` : `a ${outcome ?? "finding"} from ${source}`;
  const [unit, unitMs] = Object.entries(UNITS).find(([, ms]) => withinMs % ms === 0) ?? ["millisecond", 1];
  return `${plural(runs, "run")} with ${sign} within ${plural(withinMs / unitMs, unit)}`;
}
