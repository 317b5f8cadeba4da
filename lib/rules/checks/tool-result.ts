// Reading what a tool returned, for the checks on an `act`.

import { isObject, type Json, type JsonObject, readJsonOr } from "@/lib/base/json";
import type { ToolPolicy } from "../policy/schema";
import { toolPolicy } from "../policy/tools";
import { toolOf } from "../run/run-progress";
import type { Case } from "./check";

/** Many tools return their JSON as text. */
export function parsedOutput(output: Json | undefined): Json | undefined {
  if (typeof output !== "string" || !/^\s{0,16}[{[]/.test(output)) return output;
  return readJsonOr(output, output);
}

const STATUS_FIELDS = ["status", "statusCode", "status_code", "exitCode", "exit_code"];

export function statusIn(output: Json | undefined): { field: string; status: string | number } | undefined {
  for (const field of isObject(output) ? STATUS_FIELDS : []) {
    const status = (output as JsonObject)[field];
    if (typeof status === "string" || typeof status === "number") return { field, status };
  }
  return undefined;
}

export function settingsOfTool({ step, policy, run }: Case<"act">): ToolPolicy | undefined {
  // The decision's tool comes first, so that an act cannot choose the rules that judge it.
  const tool = policy.tools && (run.history.step(step.decision ?? "")?.tool ?? toolOf(step, run.history));
  return tool === undefined ? undefined : toolPolicy(policy, tool);
}

const ERROR_TEXT =
  /^\s{0,16}(?:Traceback \(most recent call last\)|(?:\w{0,40}(?:Error|Exception)|error|ERROR|fatal|FATAL|panic)(?::|\s*$)|Error (?:executing|calling|while|occurred|\d{3})|Exception in thread|Internal Server Error|(?:HTTP(?:\/[\d.]{1,3})? )?[45]\d\d (?:Bad |Unauthorized|Forbidden|Not Found|Too Many|Internal |Service Un|Gateway T)|Permission denied|An error occurred|(?:Request|Call|Operation|Command) failed|(?:Failed|Unable) to |Could not )/;
/** Spares most results the cost of being parsed. */
const MAY_HOLD_ERROR = /"(?:errors?|is_?[eE]rror|success|ok)"|"status\w{0,5}": ?(?:"error|[45]\d\d)/;
const MAX_ERROR_BODY_LENGTH = 65_536;

const isSet = (value: Json | undefined): boolean =>
  typeof value === "object" && value !== null
    ? Object.keys(value).length > 0
    : Boolean(value) && !/^(?:none|null|0|ok)$/i.test(String(value));

interface ErrorSign {
  /** The field of the output that shows it. */
  field?: string;
  length?: number;
}

/** What makes a result look like an error. It is a reason to flag, and never changes `ok`: see `toolFailed`. */
export function errorIn(output: Json | undefined): ErrorSign | undefined {
  if (typeof output === "string") {
    const length = ERROR_TEXT.exec(output.slice(0, 200))?.[0].length;
    if (length !== undefined) return { length };
    if (output.length > MAX_ERROR_BODY_LENGTH || !MAY_HOLD_ERROR.test(output)) return undefined;
  }
  const body = parsedOutput(output);
  if (!isObject(body)) return undefined;
  const { field: statusField, status } = statusIn(body) ?? {};
  const field =
    ["error", "isError", "is_error"].find((name) => isSet(body[name])) ??
    ["success", "ok"].find((name) => body[name] === false) ??
    (Array.isArray(body.errors) && body.errors.length > 0 ? "errors" : undefined) ??
    (/^(?:error|[45]\d\d)$/i.test(String(status)) ? statusField : undefined);
  return field === undefined ? undefined : { field };
}
