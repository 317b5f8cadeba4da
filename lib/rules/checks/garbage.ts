import { eachMatch, type Span } from "../text/spans";
import { defineCheck, type Objection } from "./check";

const MIN_DAMAGED = 4;
const MAX_DAMAGED_SHARE = 0.1;
const MIN_REPEATED_LENGTH = 500;
const MAX_PERIOD = 40;
const MAX_STAND_IN_LENGTH = 60;

/** Control characters other than white space and a terminal's escape, and what a failed decoding leaves. */
// biome-ignore lint/suspicious/noControlCharactersInRegex: they are what it looks for
const UNREADABLE = /[\0-\x08\x0e-\x1a\x7f-\x9f\ufffd]+|[ÃÂÐÑ][\xa0-\xbf]|â€./g;
/** Twice as quick to search for. */
// biome-ignore lint/suspicious/noControlCharactersInRegex: as above
const MAY_BE_UNREADABLE = /[^ -~](?<=[\0-\x08\x0e-\x1a\x7f-\x9f\ufffdÃÂÐÑâ])/;
const STAND_IN = /^(?:undefined|NaN|(?:\[object \w+\],?)+|<\w+ object at 0x\w+>)$/;

function damageIn(text: string): Span | undefined {
  if (!MAY_BE_UNREADABLE.test(text)) return undefined;
  const span = { start: -1, end: 0 };
  let damaged = 0;
  eachMatch(UNREADABLE, text, ({ index, 0: { length } }) => {
    if (span.start < 0) span.start = index;
    span.end = index + length;
    damaged += length;
  });
  return damaged >= MIN_DAMAGED && damaged > MAX_DAMAGED_SHARE * text.length ? span : undefined;
}

/** A text that is one short piece over and over equals itself when it is moved along by that piece. */
function isRepetition(text: string): boolean {
  if (text.length < MIN_REPEATED_LENGTH) return false;
  const period = text.slice(0, 3 * MAX_PERIOD).indexOf(text.slice(0, 2 * MAX_PERIOD), 1);
  return period > 0 && text.startsWith(text.slice(period));
}

const ADVICE = "Fetch it again, and do not reason from it.";

export const garbage = defineCheck({
  name: "garbage",
  summary: "What the agent reads is not empty, binary, wrongly decoded or one piece repeated.",
  stages: ["observe", "act"],
  action: "flag",
  scan: (step, _policy, { read }) =>
    read.flatMap((passage): Objection[] => {
      const { text, field: path } = passage;
      const damage = damageIn(text);
      if (damage)
        return [
          { code: "unreadable", ...passage.locate(damage), message: `This is binary or wrongly decoded. ${ADVICE}` },
        ];
      if (isRepetition(text))
        return [{ code: "repetition", path, message: `This is one short piece, repeated. ${ADVICE}` }];
      // A tool may rightly return nothing, and an empty list is an answer.
      if (step.stage !== "observe" || typeof step.content !== "string") return [];
      const bare = text.trim();
      if (bare === "") return [{ code: "empty", path, message: `The observation is empty. ${ADVICE}` }];
      if (bare.length > MAX_STAND_IN_LENGTH || !STAND_IN.test(bare)) return [];
      return [{ code: "lost_value", path, message: `This is what is left when a value is lost. ${ADVICE}` }];
    }),
  judge: (_facts, objections) => objections,
});
