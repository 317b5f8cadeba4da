// Cases are data: a policy, some steps, and what the check makes of the last of them.
import type { PolicyDocument } from "../../policy/schema";
import type { Action } from "../../vocabulary";

type Fields = Record<string, unknown>;

export interface CheckCase {
  name: string;
  policy?: PolicyDocument;
  /** They get the ids `s1`, `s2`… An act reports the step before it. `at` is a time in ms. */
  steps: Fields[];
  /** `text` is what the finding's span covers. */
  finds: { action: Action; code?: string; path?: string; text?: string }[];
}

export const observe = (content: unknown, fields?: Fields): Fields => ({ stage: "observe", content, ...fields });
export const orient = (content: unknown, fields?: Fields): Fields => ({ stage: "orient", content, ...fields });
export const respond = (content: unknown, fields?: Fields): Fields => ({ stage: "respond", content, ...fields });
export const decide = (tool: string, args: unknown = {}, fields?: Fields): Fields => ({
  stage: "decide",
  tool,
  args,
  ...fields,
});
export const act = (output: unknown, fields?: Fields): Fields => ({ stage: "act", ok: true, output, ...fields });
export const failure = (message: string): Fields => ({ stage: "act", ok: false, error: { layer: "tool", message } });

export const times = (count: number, steps: (turn: number) => Fields[]): Fields[] =>
  Array.from({ length: count }, (_, turn) => steps(turn)).flat();

/** One case for each step in which the check must find nothing. */
export const quiet = (steps: Fields[], policy?: PolicyDocument): CheckCase[] =>
  steps.map((step) => ({ name: `passes ${JSON.stringify(step).slice(9, 110)}`, policy, steps: [step], finds: [] }));

/** One case for each text, in which the check must mark just what stands between « and ». */
export const marks = (action: Action, code: string, texts: string[], step = observe): CheckCase[] =>
  texts.map((marked) => ({
    name: `finds ${code} in ${JSON.stringify(marked).slice(0, 100)}`,
    steps: [step(marked.replaceAll(/[«»]/g, ""))],
    finds: [{ action, code, text: marked.slice(marked.indexOf("«") + 1, marked.indexOf("»")) }],
  }));
