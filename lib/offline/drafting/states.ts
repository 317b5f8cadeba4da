// The state that a record was always in when a tool acted on it, where that is more than chance.
import type { Value } from "@/lib/rules/cel/values";
import { wordsOf } from "@/lib/rules/invariants/text";
import { type Fields, isFieldName } from "./sources";

/** A record has many fields, and one of them is always the same by luck. */
const MAX_CHANCE = 0.001;
const MAX_STATES = 3;
/** Such a field is there to say what may be done, so less evidence will do. */
const STATUS_FIELD = /(?:^|[ _-]|(?<=[a-z])(?=[A-Z]))(?:[Ss]tatus|[Pp]hase|[Ss]tage|[Aa]vailable)$|^state$/;
const ENOUGH_FOR_A_STATUS = 3;

type Label = string | boolean;

export interface State {
  field: string;
  values: Label[];
}

const isLabel = (value: Value | undefined): value is Label =>
  typeof value === "boolean" || (typeof value === "string" && /^[a-z][a-z ()_-]{1,30}$/i.test(value));

/** `actedOn` has one entry for each different record, and `seen` has every record that the same source showed. */
export function stateOf(tool: string, actedOn: Fields[], seen: Fields[]): State | undefined {
  const states = [...(actedOn[0]?.keys() ?? [])].filter(isFieldName).flatMap((field) => {
    const values = [...new Set(actedOn.map((record) => record.get(field)))];
    const isStatus = STATUS_FIELD.test(field);
    if (values.length > (isStatus ? MAX_STATES : 1) || !values.every(isLabel)) return [];
    const share = seen.filter((record) => values.some((value) => value === record.get(field))).length / seen.length;
    // The first record with each value only chose it, and is no evidence.
    const chance = share ** (actedOn.length - values.length);
    // `cancel_pending_order` names its state. Fewer records will do if others were seen and passed over.
    const isNamed = wordsOf(tool).includes(String(values[0]).toLowerCase());
    const isEnough = actedOn.length >= ENOUGH_FOR_A_STATUS || share ** actedOn.length <= 0.5;
    const isEvident = isStatus && values.length === 1 && (isNamed || isEnough);
    return isEvident || chance < MAX_CHANCE ? [{ field, values: values.sort(), isStatus, chance }] : [];
  });
  return states.sort((a, b) => Number(b.isStatus) - Number(a.isStatus) || a.chance - b.chance)[0];
}
