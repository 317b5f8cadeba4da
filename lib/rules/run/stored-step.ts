import { isObject, type Json, type JsonObject, mapStrings, textOf } from "@/lib/base/json";
import type { Policy } from "../policy/schema";
import type { STORED_CONTENT } from "../policy/stage-settings";
import type { Step } from "../step";
import { Passage } from "../text/passage";
import type { Span } from "../text/spans";
import { CONTENT_FIELDS, StepText } from "../text/step-text";

type StoredContent = (typeof STORED_CONTENT)[number];

/** No secret or personal datum that is built in is shorter, or lacks all of these characters. */
const MAY_BE_SENSITIVE = /^(?=.{6})[a-z_]*[^a-z_]/is;

/** The leaf has the step's identity, a token is never stored, and content is masked as a whole. */
const PASSED_OVER = new Set(["id", "run", "stage", "instance", "startId", "parentToken", ...CONTENT_FIELDS]);

const hiddenIn = (passage: Passage, mode: StoredContent) =>
  mode === "full" ? passage.secrets : passage.secrets.concat(passage.personalData);

/** Only a policy's own patterns can hide less than this. */
const USUAL_MASK = "******";
const isShort = ({ start, end }: Span): boolean => end - start < USUAL_MASK.length;

/** The text by which a stored step's masks are told. Stars that were there already pass for one, which errs towards doubt. */
export const maskIn = ({ hasShortMasks }: JsonObject): string => (hasShortMasks ? "*" : USUAL_MASK);

const masked = (passage: Passage, mode: StoredContent): Json => passage.masked(hiddenIn(passage, mode));

/** Whether the ledger will keep less of a step's text than the checks have read. */
export const hidesText = ({ passages }: StepText, { storedContent = "full" }: Policy): boolean =>
  storedContent === "none" || passages.some((passage) => hiddenIn(passage, storedContent).length > 0);

/** An error that quotes the start of the output may end within a secret, which only the whole output shows. */
function maskedQuote(message: string, output: Json | undefined, maskedOutput: Json | undefined) {
  const text = textOf(output);
  const start = text.startsWith(message) ? 0 : text.length - text.trimStart().length;
  if (text.length === message.length || !text.startsWith(message, start)) return undefined;
  return { message: textOf(maskedOutput).slice(start, start + message.length) };
}

/** The fields of a step that are kept beside its leaf, masked as the policy says. */
export function storedStep(step: Step, policy: Policy, { passages } = new StepText(step, policy)): JsonObject {
  const mode = policy.storedContent ?? "full";
  const stored: JsonObject = mode === "full" ? {} : { storedAs: mode };
  const maskName = (name: string) =>
    policy.patterns || MAY_BE_SENSITIVE.test(name) ? String(masked(new Passage("", name, policy), mode)) : name;
  for (const field of Object.keys(step)) {
    const value = (step as JsonObject)[field];
    if (value === undefined || PASSED_OVER.has(field)) continue;
    // The leaf holds these as they are, and a masked one would no longer find its step or its policy.
    stored[field] = field === "decision" || field === "tool" ? value : mapStrings(value, maskName);
  }
  if (mode !== "none") for (const passage of passages) stored[passage.field] = masked(passage, mode);
  else if (step.stage === "act" && step.error?.layer) stored.error = { layer: maskName(step.error.layer) };
  if (mode !== "none" && step.stage === "act" && step.error?.message && isObject(stored.error))
    stored.error = { ...stored.error, ...maskedQuote(step.error.message, step.output, stored.output) };
  if (mode !== "none" && policy.patterns && passages.some((passage) => hiddenIn(passage, mode).some(isShort)))
    stored.hasShortMasks = true;
  return stored;
}

/** How much of a stored step was kept. With `none`, it has no content, claims, arguments or output. */
export const storedAs = ({ storedAs: mode }: JsonObject): StoredContent =>
  mode === "masked" || mode === "none" ? mode : "full";

/** Whether a stored step has all that was sent. A mask cannot be told from an asterisk of the agent's own. */
export const isSurelyWhole = (stored: JsonObject): boolean =>
  storedAs(stored) !== "none" && !textOf(stored).includes("*");
