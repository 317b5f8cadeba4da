// JSON Schemas that people write, for a tool's arguments and output.
import { Ajv, type ErrorObject, type Options, type ValidateFunction } from "ajv";
import { Ajv2020 } from "ajv/dist/2020.js";
import { LRUCache } from "lru-cache";
import { z } from "zod";
import { type Json, type JsonObject, readJson, writeJson } from "@/lib/base/json";
import { holdsLargeInteger } from "../large-integers";
import { EXACT_KEYWORDS, isComparand, type Original, pointerParts, rounded } from "./exact-keywords";
import { compilePattern } from "./patterns";

export type JsonSchema = Record<string, unknown>;

const MAX_CACHED_SCHEMAS = 2000;
const MAX_FORMATTED_LENGTH = 8192;
const NAME_THE_DRAFT = `It is read as draft 2020-12. If it is in draft 7, add "$schema": "http://json-schema.org/draft-07/schema#".`;

const FORMATS = {
  email: z.email(),
  uri: z.url(),
  uuid: z.guid(),
  date: z.iso.date(),
  "date-time": z.iso.datetime({ offset: true }),
  ipv4: z.ipv4(),
  ipv6: z.ipv6(),
};

function linearRegExp(source: string) {
  const pattern = compilePattern(source);
  // Ajv tells patterns apart by their text.
  return { test: (text: string) => pattern.test(text), toString: () => source };
}

const OPTIONS: Options = {
  strict: false,
  logger: false,
  ownProperties: true,
  passContext: true,
  code: { regExp: Object.assign(linearRegExp, { code: "re2" }) },
  formats: Object.fromEntries(
    Object.entries(FORMATS).map(([name, format]) => [
      name,
      (text: string) => text.length <= MAX_FORMATTED_LENGTH && format.safeParse(text).success,
    ]),
  ),
};

/** One for each draft, since each compiles its meta-schema once. */
const examiners = new Map<unknown, Ajv | Ajv2020>();

const draftOf = ($schema: unknown) => (String($schema).includes("draft-0") ? Ajv : Ajv2020);

/** When a policy is saved. A step need not pay for it. */
function examine({ $schema, $async, ...schema }: JsonSchema): void {
  const Draft = draftOf($schema);
  const examiner = examiners.get(Draft) ?? new Draft({ strict: false, logger: false });
  examiners.set(Draft, examiner);
  if (examiner.validateSchema(rounded(schema as JsonObject) as JsonSchema)) return;
  const fault = examiner.errorsText(examiner.errors?.slice(0, 1), { dataVar: "" });
  throw new Error(Draft === Ajv2020 ? `${fault}. ${NAME_THE_DRAFT}` : fault);
}

function compileAs(Draft: typeof Ajv | typeof Ajv2020, schema: JsonObject): ValidateFunction {
  // An instance of its own keeps one schema's `$id` from another's.
  const ajv = new Draft({ ...OPTIONS, meta: false, validateSchema: false });
  for (const definition of EXACT_KEYWORDS) ajv.removeKeyword(String(definition.keyword)).addKeyword(definition);
  return ajv.compile(rounded(schema, isComparand) as JsonSchema);
}

const byText = new LRUCache<string, ValidateFunction>({
  max: MAX_CACHED_SCHEMAS,
  memoMethod(text) {
    // With `$async`, Ajv would answer with a promise, which reads as a pass.
    const { $schema, $async, ...schema } = readJson(text) as JsonObject;
    return compileAs(draftOf($schema), schema);
  },
});
const byIdentity = new WeakMap<JsonSchema, ValidateFunction>();

function validatorFor(schema: JsonSchema): ValidateFunction {
  const validate = byIdentity.get(schema) ?? byText.memo(writeJson(schema));
  byIdentity.set(schema, validate);
  return validate;
}

export function schemaFault(schema: JsonSchema): string | undefined {
  try {
    examine(schema);
    validatorFor(schema);
    return undefined;
  } catch (error) {
    return `is not a usable JSON Schema: ${(error as Error).message}`;
  }
}

interface Violation {
  /** From the value's root. */
  path: (string | number)[];
  keyword: string;
  message: string;
}

function violationOf({ instancePath, keyword, params, message = "is not valid" }: ErrorObject): Violation {
  const path = pointerParts(instancePath).map((part) => (/^\d{1,9}$/.test(part) ? Number(part) : part));
  const extra = params.additionalProperty ?? params.unevaluatedProperty;
  if (extra !== undefined) return { path: [...path, extra], keyword, message: "is not an allowed field" };
  if (keyword === "required") return { path: [...path, params.missingProperty], keyword, message: "is required" };
  return { path, keyword, message };
}

/** The first fault. Gathering all of them would let one large value fill the memory. */
export function firstViolation(schema: JsonSchema, value: Json | undefined): Violation | undefined {
  const validate = validatorFor(schema);
  const original: Original = holdsLargeInteger(value) ? { exact: value } : {};
  if (validate.call(original, original.exact === undefined ? value : rounded(value))) return undefined;
  // With `anyOf`, the last error is the one about the whole.
  const error = validate.errors?.at(-1);
  return error ? violationOf(error) : { path: [], keyword: "schema", message: "is not valid" };
}
