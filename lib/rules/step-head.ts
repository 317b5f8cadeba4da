import type { Json } from "@/lib/base/json";
import type { AdaptersReply, Step, StepAt } from "./step";
import type { Stage } from "./vocabulary";

type Without<Of, Field extends string> = Of extends unknown ? Omit<Of, Field> : never;
type Claim = NonNullable<StepAt<"respond">["claims"]>[number];

/** A step without its text. It is all that a check sees under the ledger's lock, so no check can scan there. */
export type StepHead<At extends Stage = Stage> = Without<
  Extract<Step, { stage: At }>,
  "content" | "args" | "output" | "claims" | "error" | "reply"
> & { claims?: (Omit<Claim, "text"> & { values?: string[] })[]; error?: { layer?: string } };

export type StepContents = Partial<Record<"content" | "args" | "output", Json>> &
  Pick<StepAt<"respond">, "claims"> &
  Pick<StepAt<"act">, "error">;

export function splitStep(step: Step & StepContents & { reply?: AdaptersReply }) {
  const { content, args, output, claims, error, reply, ...rest } = step;
  const head = rest as StepHead;
  if (claims) head.claims = claims.map(({ text, ...claim }) => claim);
  if (error) head.error = { layer: error.layer };
  const contents: StepContents = { content, args, output, claims, error };
  return { head, contents, reply };
}
