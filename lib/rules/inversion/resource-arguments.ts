import { isObject, type Json } from "@/lib/base/json";

const MAX_INFERRED = 2;
const MAX_IDENTIFIER_LENGTH = 200;
/** The name goes in a leaf, which is never erased, so it must be no more than a name. */
const PLAIN_NAME = /^[a-z_]{1,40}$/i;
const NAME_OF_ID = /(?:^|_)(?:id|key|path|sku|number)$|[a-z](?:Id|ID|Key|Path)$/;
/** One word with a digit, that is neither an amount nor a date. */
const CODE = /^(?![\d.,]*[.,][\d.,]*$|\d{4}-\d\d-\d\d)(?=\S*\d)\S+$/;

function isIdentifier(name: string, value: Json | undefined, isAlone: boolean): boolean {
  if (typeof value === "string")
    return value.length <= MAX_IDENTIFIER_LENGTH && (isAlone || NAME_OF_ID.test(name) || CODE.test(value));
  return (typeof value === "bigint" || Number.isInteger(value)) && (isAlone || NAME_OF_ID.test(name));
}

/** The arguments that say which thing a call is about, such as `ticket_id` or `order.id`. */
export function resourceArguments(args: Json | undefined, parent = ""): string[] {
  if (!isObject(args)) return [];
  const names = Object.keys(args);
  const found = names.flatMap((name) => {
    if (!PLAIN_NAME.test(name)) return [];
    if (isIdentifier(name, args[name], names.length === 1)) return parent + name;
    return parent === "" ? resourceArguments(args[name], `${name}.`) : [];
  });
  // In a fixed order, since two agents may write theirs in different ones.
  return found.sort().slice(0, MAX_INFERRED);
}
