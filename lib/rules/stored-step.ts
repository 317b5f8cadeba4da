import { type JsonObject, mapStrings } from "./json";
import type { Policy } from "./policy/schema";
import type { Step } from "./step";
import { maskSecrets } from "./text/secrets";

/** The fields of a step that are kept beside its leaf, with secrets masked. The leaf has its identity. */
export function storedStep(step: Step, _policy: Policy): JsonObject {
  const { id, run, stage, instance, parentToken, ...fields } = step;
  return mapStrings(fields, maskSecrets) as JsonObject;
}
